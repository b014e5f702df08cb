# The commands come from the program's own help and the keys from
# configuration.md, so that the man pages cannot fall behind.
man_MANS = docs/man/minos.1 docs/man/minos.conf.5 docs/man/spank_minos.8
CLEANFILES += $(man_MANS) docs/man/commands.roff docs/man/keys.roff

man_sources = $(srcdir)/docs/man
ROFF_AWK = $(MKDIR_P) $(@D) && $(AWK) -f $(man_sources)/roff.awk

docs/man/commands.roff: docs/man/commands.awk minos$(EXEEXT)
	$(AM_V_GEN)$(ROFF_AWK) -v minos=./minos -f $< >$@.new && mv $@.new $@

docs/man/keys.roff: docs/man/keys.awk docs/configuration.md
	$(AM_V_GEN)$(ROFF_AWK) -f $^ >$@.new && mv $@.new $@

docs/man/minos.1: docs/man/commands.roff
docs/man/minos.conf.5: docs/man/keys.roff

$(man_MANS): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	sed $(addprefix -e/^@GENERATED@/r,$(filter %.roff,$^)) \
		-e '/^@GENERATED@/d' $< | \
	($(SUBSTITUTE) -e 's|@VERSION[@]|$(VERSION)|' \
		-e 's|@SLURM_RELEASE[@]|$(SLURM_RELEASE)|') >$@
