#include "util/log.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "util/file.h"
#include "util/text.h"

static const char *log_path = "";

void log_open(const char *path)
{
	log_path = path;
	openlog("minos", LOG_PID, LOG_DAEMON);
}

/* Opened for each line, so that rotation needs no signal. */
static void append_to_file(const char *line)
{
	int fd = open(log_path,
		      O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
		      0600);
	time_t now = time(NULL);
	struct tm parts;
	char stamp[32];

	if (fd < 0)
		return;
	strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ",
		 gmtime_r(&now, &parts));
	dprintf(fd, "%s %s\n", stamp, line);
	file_close(&fd);
}

__attribute__((format(printf, 3, 0))) static void
emit(int priority, uint32_t job_id, const char *format, va_list args)
{
	char message[1024];
	char line[1100] = "";

	vsnprintf(message, sizeof(message), format, args);
	if (job_id)
		TEXT_FORMAT(line, "job %u: ", job_id);
	TEXT_APPEND(line, "%s%s", priority == LOG_ERR ? "error: " : "",
		    message);
	TEXT_CLEAN(line, line);
	syslog(priority, "%s", line);
	dprintf(STDERR_FILENO, "minos: %s\n", line);
	if (log_path[0])
		append_to_file(line);
}

void log_info(uint32_t job_id, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	emit(LOG_INFO, job_id, format, args);
	va_end(args);
}

void log_error(uint32_t job_id, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	emit(LOG_ERR, job_id, format, args);
	va_end(args);
}
