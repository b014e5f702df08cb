libcore_a_SOURCES += \
	libcore/formats/power_log.c \
	libcore/formats/power_log.h \
	libcore/formats/sweep_table.c \
	libcore/formats/sweep_table.h \
	libcore/formats/table.c \
	libcore/formats/table.h
