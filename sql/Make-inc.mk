# In order. A migration that has been released never changes.
MIGRATIONS = $(sort $(wildcard $(srcdir)/sql/migrations/*.sql))

schema.c: $(srcdir)/sql/embed $(srcdir)/sql/views.sql $(MIGRATIONS)
	$(AM_V_GEN)$(SHELL) $(srcdir)/sql/embed $(srcdir)/sql/views.sql \
		$(MIGRATIONS) >$@.tmp && mv $@.tmp $@

nodist_libcore_a_SOURCES = schema.c
CLEANFILES += schema.c
EXTRA_DIST += sql/embed sql/migrations sql/views.sql

sqlexamplesdir = $(pkgdatadir)/sql
dist_sqlexamples_DATA = \
	sql/examples/idle-gpus.sql \
	sql/examples/predicted-and-observed.sql \
	sql/examples/top-savers.sql
