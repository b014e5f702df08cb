libcore_a_SOURCES += \
	libcore/formats/encoding.c \
	libcore/formats/encoding.h \
	libcore/formats/input.c \
	libcore/formats/input.h \
	libcore/formats/layout.c \
	libcore/formats/layout.h \
	libcore/formats/number.c \
	libcore/formats/number.h \
	libcore/formats/power_log.c \
	libcore/formats/power_log.h \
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
	libcore/formats/units.h

minos_SOURCES += \
	cli/histogram.c \
	cli/histogram.h \
	cli/progress.c \
	cli/progress.h

unit_tests_SOURCES += \
	tests/unit/table.c
