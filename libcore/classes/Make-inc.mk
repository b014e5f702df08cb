libcore_a_SOURCES += \
	libcore/classes/kind.c \
	libcore/classes/kind.h
