# Records in any number, made from one that a real run left.

# usage: make_template FILE    needs use_machine, and leaves its settings alone
make_template() {
	local conf=$1.conf
	printf '%s\n' "$(<"$MINOS_CONF")" '[node]' "state_dir = $1.state" 'log_file =' \
		'[cluster]' 'shared_dir = /nonexistent' >"$conf"
	minos run --config "$conf" --policy profile --tag template --gpus 0,1,2,3 \
		-- minos-load memory,work_s=0.2 2>/dev/null
	jq -c '.run.runtime_s = 100 | .gpus[].active_s = 100 |
		.segments[0] += {duration_s: 100, energy_j: 1000}' "$1".state/outbox/*.json >"$1"
}

# Prints a line for each number from FIRST to LAST: TEMPLATE as the record of
# the job with that id, passed through FILTER, in which $n is the number.
# usage: records FIRST LAST [FILTER]
records() {
	jq -c --argjson first "$1" --argjson last "$2" '
		def id: "\(. * 7919 % 1000003)f\(.)" | . + "f" * (32 - length);
		def node(job; index; count): .job += {id: job, node: "n\(index)", lead: (index == 0), node_count: count};
		def partial(seconds): .run += {partial: true, ending: "unknown", runtime_s: null, learnable: false} |
			.segments[0] += {duration_s: seconds, energy_j: (10 * seconds)};
		def days_ago(days): .run.started_at -= days * 86400;
		range($first; $last + 1) as $n | .run.id = ($n | id) | .job.id = $n | '"${3:-.}" "$TEMPLATE"
}

# usage: spool DIR    makes each line of the input a file there
spool() {
	mkdir -p "$1"
	split --lines=1 --suffix-length=5 --additional-suffix=.json - "$1/$SRANDOM"
}
