libcore_a_SOURCES += \
	libcore/formats/sweep_table.c \
	libcore/formats/sweep_table.h \
	libcore/formats/table.c \
	libcore/formats/table.h
