minos_SOURCES += \
	cli/advice.c \
	cli/advice.h \
	cli/arguments.c \
	cli/arguments.h \
	cli/command.c \
	cli/command.h \
	cli/csv.c \
	cli/csv.h \
	cli/curve.c \
	cli/curve.h \
	cli/goal_options.c \
	cli/goal_options.h \
	cli/import.c \
	cli/jobs.c \
	cli/layout.c \
	cli/layout.h \
	cli/listing.c \
	cli/listing.h \
	cli/main.c \
	cli/metrics.c \
	cli/moment.c \
	cli/moment.h \
	cli/neighbors.c \
	cli/output.c \
	cli/output.h \
	cli/predict.c \
	cli/recall.c \
	cli/recall.h \
	cli/release.c \
	cli/run.c \
	cli/show.c \
	cli/show_array.c \
	cli/show_array.h \
	cli/show_run.c \
	cli/show_run.h \
	cli/status.c \
	cli/stream.c \
	cli/stream.h \
	cli/summary.c \
	cli/sweep.c \
	cli/terminal.c \
	cli/terminal.h \
	cli/totals.c \
	cli/totals.h \
	cli/workloads.c

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = contrib/completion/minos

prometheusdir = $(pkgdatadir)/prometheus
dist_prometheus_DATA = \
	contrib/prometheus/alerts.yml \
	contrib/prometheus/minos-metrics.service \
	contrib/prometheus/minos-metrics.timer

grafanadir = $(pkgdatadir)/grafana
dist_grafana_DATA = contrib/grafana/dashboard.json
