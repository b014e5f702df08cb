libcore_a_SOURCES += \
	libcore/job/fingerprint.c \
	libcore/job/fingerprint.h \
	libcore/job/job.c \
	libcore/job/job.h \
	libcore/job/record.c \
	libcore/job/record.h \
	libcore/job/request.c \
	libcore/job/request.h \
	libcore/job/sbatch.c \
	libcore/job/sbatch.h \
	libcore/job/slurm_options.c \
	libcore/job/slurm_options.h \
	libcore/job/submission.c \
	libcore/job/submission.h \
	libcore/job/summary.c \
	libcore/job/summary.h \
	libcore/job/terms.c \
	libcore/job/terms.h \
	libcore/job/timeline.c \
	libcore/job/timeline.h
