libcore_a_SOURCES += \
	libcore/store/db.c \
	libcore/store/db.h \
	libcore/store/extract.c \
	libcore/store/import.c \
	libcore/store/import.h \
	libcore/store/learn.c \
	libcore/store/learn.h \
	libcore/store/listings.c \
	libcore/store/listings.h \
	libcore/store/names.c \
	libcore/store/names.h \
	libcore/store/partials.c \
	libcore/store/partials.h \
	libcore/store/publications.c \
	libcore/store/publications.h \
	libcore/store/retention.c \
	libcore/store/retention.h \
	libcore/store/runs.c \
	libcore/store/runs.h \
	libcore/store/schema.h \
	libcore/store/store.c \
	libcore/store/store.h \
	libcore/store/workloads.c \
	libcore/store/workloads.h
