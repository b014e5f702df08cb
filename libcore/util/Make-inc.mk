libcore_a_SOURCES += \
	libcore/util/array.c \
	libcore/util/array.h \
	libcore/util/cell.c \
	libcore/util/cell.h \
	libcore/util/child.c \
	libcore/util/child.h \
	libcore/util/clock.c \
	libcore/util/clock.h \
	libcore/util/error.c \
	libcore/util/error.h \
	libcore/util/field.c \
	libcore/util/field.h \
	libcore/util/file.c \
	libcore/util/file.h \
	libcore/util/hostlist.c \
	libcore/util/hostlist.h \
	libcore/util/json.c \
	libcore/util/json.h \
	libcore/util/kmeans.c \
	libcore/util/kmeans.h \
	libcore/util/log.c \
	libcore/util/log.h \
	libcore/util/random.c \
	libcore/util/random.h \
	libcore/util/text.c \
	libcore/util/text.h
