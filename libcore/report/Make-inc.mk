libcore_a_SOURCES += \
	libcore/report/axis.c \
	libcore/report/axis.h \
	libcore/report/chart.c \
	libcore/report/chart.h \
	libcore/report/html.c \
	libcore/report/html.h \
	libcore/report/picture_classes.c \
	libcore/report/picture_clocks.c \
	libcore/report/picture_predictions.c \
	libcore/report/picture_time.c \
	libcore/report/pictures.h \
	libcore/report/report.c \
	libcore/report/report.h \
	libcore/report/row.h \
	libcore/report/section_jobs.c \
	libcore/report/section_workloads.c \
	libcore/report/sections.h \
	libcore/report/simulation.c

stylesheet.c: $(srcdir)/libcore/report/report.css
	$(AM_V_GEN){ echo 'const char report_stylesheet[] = {' && \
		od -An -v -tu1 $(srcdir)/libcore/report/report.css | \
		sed 's/[0-9][0-9]*/&,/g' && echo '0 };'; } >$@.tmp && mv $@.tmp $@

nodist_minos_SOURCES = stylesheet.c
CLEANFILES += stylesheet.c
EXTRA_DIST += libcore/report/report.css
