# The sampler links only what host.c calls, and none of that uses LAPACKE.
libcore_a_SOURCES += \
	libcore/model/collect.c \
	libcore/model/collect.h \
	libcore/model/counters.c \
	libcore/model/counters.h \
	libcore/model/dataset.c \
	libcore/model/dataset.h \
	libcore/model/dataset_read.c \
	libcore/model/dataset_read.h \
	libcore/model/estimate.c \
	libcore/model/estimate.h \
	libcore/model/feature.c \
	libcore/model/feature.h \
	libcore/model/fit.c \
	libcore/model/fit.h \
	libcore/model/gpu_draw.c \
	libcore/model/gpu_draw.h \
	libcore/model/grouping.c \
	libcore/model/grouping.h \
	libcore/model/host.c \
	libcore/model/host.h \
	libcore/model/inventory.c \
	libcore/model/inventory.h \
	libcore/model/ledger.c \
	libcore/model/ledger.h \
	libcore/model/meter_log.c \
	libcore/model/meter_log.h \
	libcore/model/model.c \
	libcore/model/model.h \
	libcore/model/moments.c \
	libcore/model/moments.h \
	libcore/model/os.c \
	libcore/model/os.h \
	libcore/model/probe.c \
	libcore/model/probe.h \
	libcore/model/recording.c \
	libcore/model/recording.h \
	libcore/model/regression.c \
	libcore/model/regression.h \
	libcore/model/search.c \
	libcore/model/search.h \
	libcore/model/selection.c \
	libcore/model/selection.h \
	libcore/model/sensors.c \
	libcore/model/sensors.h \
	libcore/model/series.c \
	libcore/model/series.h

minos_SOURCES += \
	cli/model_collect.c \
	cli/model_estimate.c \
	cli/model_fit.c \
	cli/model_report.c \
	cli/model_report.h

unit_tests_SOURCES += \
	tests/unit/model_math.c \
	tests/unit/model_node.c

check_PROGRAMS += planted-table
planted_table_SOURCES = tests/support/planted_table.c
planted_table_LDADD = libcore.a

check_LTLIBRARIES += pmu_stand_in.la
pmu_stand_in_la_SOURCES = tests/support/pmu_stand_in.c
pmu_stand_in_la_CFLAGS = $(COMMON_CFLAGS)
pmu_stand_in_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere
