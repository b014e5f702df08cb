libcore_a_SOURCES += \
	libcore/util/cell.c \
	libcore/util/cell.h
