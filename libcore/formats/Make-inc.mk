libcore_a_SOURCES += \
	libcore/formats/analysis.c \
	libcore/formats/analysis.h \
	libcore/formats/encoding.c \
	libcore/formats/encoding.h \
	libcore/formats/input.c \
	libcore/formats/input.h \
	libcore/formats/kernels.c \
	libcore/formats/kernels.h \
	libcore/formats/launch.c \
	libcore/formats/launch.h \
	libcore/formats/layout.c \
	libcore/formats/layout.h \
	libcore/formats/measure.c \
	libcore/formats/measure.h \
	libcore/formats/number.c \
	libcore/formats/number.h \
	libcore/formats/power_columns.c \
	libcore/formats/power_columns.h \
	libcore/formats/power_json.c \
	libcore/formats/power_json.h \
	libcore/formats/power_log.c \
	libcore/formats/power_log.h \
	libcore/formats/power_names.c \
	libcore/formats/power_names.h \
	libcore/formats/power_series.c \
	libcore/formats/power_series.h \
	libcore/formats/power_table.c \
	libcore/formats/power_table.h \
	libcore/formats/references.c \
	libcore/formats/references.h \
	libcore/formats/references_json.c \
	libcore/formats/references_sweep.c \
	libcore/formats/row.c \
	libcore/formats/row.h \
	libcore/formats/sweep_table.c \
	libcore/formats/sweep_table.h \
	libcore/formats/table.c \
	libcore/formats/table.h \
	libcore/formats/table_rows.c \
	libcore/formats/table_state.h \
	libcore/formats/timestamp.c \
	libcore/formats/timestamp.h \
	libcore/formats/units.c \
	libcore/formats/units.h \
	libcore/store/export.c \
	libcore/store/export.h

minos_SOURCES += \
	cli/analyze.c \
	cli/export.c \
	cli/histogram.c \
	cli/histogram.h \
	cli/log_options.c \
	cli/log_options.h \
	cli/progress.c \
	cli/progress.h

unit_tests_SOURCES += \
	tests/unit/histogram_properties.c \
	tests/unit/table.c
