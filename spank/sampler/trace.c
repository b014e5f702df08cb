#include "spank/sampler/trace.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct trace {
	FILE *file;
	double time_s;
	int64_t bytes_left;
};

struct trace *trace_open(const struct config *config, const struct job *job,
			 const struct gpu_id *gpu, struct error *err)
{
	const char *dir = config->sampler.trace_dir;
	struct path path =
		path_of("%s/%u.%u-%s-%s.csv", dir, job->id, job->restart,
			config->node.name, gpu->address);
	struct trace *trace;
	int fd;

	if (!dir[0]) {
		error_set(err, "this site has set no trace_dir");
		return NULL;
	}
	if (dir_make_trusted(dir, 0755, err) < 0)
		return NULL;
	trace = calloc(1, sizeof(*trace));
	fd = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (!trace || fd < 0 || fchown(fd, job->uid, (gid_t)-1) < 0 ||
	    !(trace->file = fdopen(fd, "w"))) {
		error_set_errno(err, "cannot create %s", path.text);
		file_close(&fd);
		free(trace);
		return NULL;
	}
	trace->bytes_left = (int64_t)config->sampler.trace_limit_mib << 20;
	fputs("time_s,power_w,busy_pct,memory_pct,clock_mhz,from_energy\n",
	      trace->file);
	return trace;
}

void trace_add(struct trace *trace, const struct sample *sample,
	       uint32_t clock_mhz)
{
	const double cells[] = { sample->power_w, sample->busy_pct,
				 sample->memory_pct };

	if (trace->bytes_left <= 0 || ferror(trace->file))
		return;
	trace->time_s += sample->duration_s;
	trace->bytes_left -= fprintf(trace->file, "%.6f,", trace->time_s);
	for (size_t i = 0; i < sizeof(cells) / sizeof(*cells); i++)
		trace->bytes_left -=
			isnan(cells[i])
				? fprintf(trace->file, ",")
				: fprintf(trace->file, "%.2f,", cells[i]);
	trace->bytes_left -=
		fprintf(trace->file, "%u,%d\n", clock_mhz, sample->from_energy);
}

void trace_close(struct trace *trace)
{
	if (trace)
		fclose(trace->file);
	free(trace);
}
