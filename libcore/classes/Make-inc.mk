libcore_a_SOURCES += \
	libcore/classes/bin_width.c \
	libcore/classes/bin_width.h \
	libcore/classes/classes.c \
	libcore/classes/classes.h \
	libcore/classes/classes_json.c \
	libcore/classes/classes_json.h \
	libcore/classes/kind.c \
	libcore/classes/kind.h \
	libcore/classes/partition.c \
	libcore/classes/partition.h \
	libcore/classes/ward.c \
	libcore/classes/ward.h
