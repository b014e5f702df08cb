# Turns configuration.md into roff: its prose, and an entry for each table row.

function inline(text,    parts, count, i, result) {
	while (match(text, /\[[^][]*\]\([^)]*\)/))
		text = substr(text, 1, RSTART - 1) \
			substr(text, RSTART + 1, index(substr(text, RSTART), "](") - 2) \
			substr(text, RSTART + RLENGTH)
	gsub(/SYSCONFDIR/, "@sysconfdir@", text)
	gsub(/LOCALSTATEDIR/, "@localstatedir@", text)
	gsub(/LIBEXECDIR\/minos/, "@pkglibexecdir@", text)
	count = split(escape(text), parts, "`")
	for (i = 1; i <= count; i++)
		result = result (i % 2 ? parts[i] : "\\fB" parts[i] "\\fR")
	return result
}

function print_row(    cells, count, i, heading, body) {
	count = split($0, cells, / ?\| ?/)
	heading = inline(cells[2])
	for (i = 3; i < count; i++)
		if (cells[i] != "" && i == default_column)
			heading = heading " (" inline(cells[i]) ")"
		else if (cells[i] != "")
			body = body "\n" inline(cells[i])
	print ".TP\n" heading body
}

/^# / { next }
/^```/ { print (verbatim = !verbatim) ? ".EX" : ".EE"; next }
verbatim { print escape($0); next }
/^##/ { sub(/^#+ /, ""); print ".SS " inline($0); next }
/^\|-/ { in_table = 1; next }
/^\|/ && !in_table { default_column = /\| Default \|/ ? 3 : 0; next }
/^\|/ { print_row(); next }
/^$/ { in_table = 0; print ".PP"; next }
{ print inline($0) }
