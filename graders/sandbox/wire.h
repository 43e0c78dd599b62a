/*
 * What a worker and the agent say to each other. Both are on one machine and from one build, so structs
 * travel as they are. This file and wire.c use libc alone, since the agent links them.
 *
 * A container's files lie in numbered layers. A step sees the layers that it names, stacked on its working
 * folder, and its changes are thrown away unless it keeps them in the top one.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define WIRE_MAX_FRAME (256 * 1024)
#define WIRE_MAX_LAYERS 5
#define WIRE_MAX_SERVICES 4
#define WIRE_MAX_FDS 7
#define WIRE_MAX_NOTES 32
/* Each has a cgroup of this name, from 1. The worker's own tests have 0. */
#define WIRE_MAX_AIDES 3
#define TEST_LANE_FORMAT "test-%u"

/* The agent's own folder in the image. Steps cannot list it, and can enter only SPEEDUPS. */
#define AGENT_HOME "/.gradespool"
#define WORK_FOLDER "/work"
/* CodeRunner takes paths of this form out of what it shows to students. */
#define JOBE_FOLDER "/home/jobe/runs/jobe_run"
#define ASIDE_FOLDER "/assignment"
/* Read-only, unless speed-ups are off. */
#define SPEEDUPS AGENT_HOME "/speedups"
#define STAND_INS "/dev/stand-ins"
#define CACHE_VARIABLE "GRADESPOOL_CACHE"
#define SPEEDUPS_PYTHON SPEEDUPS "/python"
#define SPEEDUPS_CACHE SPEEDUPS "/cache"
/* Where a compiler writes each CompilerNote. */
#define WISHES_PIPE "/dev/wishes"
#define RESULT_FD 3
/* The agent starts with its launcher's cgroups open: memory, pids, cpuacct and cpu. On v2 they are all one.
 */
#define FIRST_CGROUP_FD 3
#define CGROUP_FDS 4
/* And then its channel, since runc would put pipes in place of its standard streams. */
#define PASSED_CHANNEL_FD (FIRST_CGROUP_FD + CGROUP_FDS)
#define SERVICE_START_SECONDS 30
/* With this status, a copy of an interpreter says that the step needs a new one. */
#define EXIT_COPY_UNSUITED 213

enum { USER_ROOT = 0, USER_STUDENT = 1000, USER_GRADER = 1001 };

typedef enum {
	/* To the agent. */
	FRAME_PUT = 1, /* a WireFile and its path; the content follows the frame */
	FRAME_STDIN,   /* the same, as the next step's input */
	FRAME_DROP,    /* a layer's number: delete it */
	/*
	 * A WireStep, then strings with a NUL each: its folder, its aside's folder, its preload, its
	 * arguments, environment and paths to collect, and for each service its command and the command that
	 * says whether it is ready.
	 */
	FRAME_RUN,
	FRAME_TYPE, /* bytes for the running step's terminal */
	/* From the agent. The streams come first, in the order of their descriptors. */
	FRAME_STDOUT,
	FRAME_STDERR,
	FRAME_RESULT,   /* or else the standard output of an awaited service */
	FRAME_SERVICES, /* all else that services write */
	FRAME_FILE,     /* a WireFile and its path; the content follows the frame */
	FRAME_END,      /* a WireOutcome */
	FRAME_READY,    /* the agent's first frame */
	FRAME_FAILED,   /* its last: a message */
	/* The program on the terminal waits for input. A uint32_t: the step's FRAME_TYPEs so far. */
	FRAME_WAITING,
	FRAME_TALK, /* a WireTalk, before the end of a step that has a judge */
	/* To the agent. */
	FRAME_RESET, /* a run has ended: forget its layers and all else of it */
	FRAME_SPLIT, /* an aide's number; a packet of one byte follows, with the channel of a new agent */
} FrameType;

typedef struct {
	uint32_t type;
	uint32_t size;
} FrameHeader;

typedef struct {
	uint64_t size;
	uint32_t mode;
	uint32_t layer;
	uint32_t user;
	uint32_t group;
	int64_t modified_at;
} WireFile;

typedef struct {
	uint64_t cpu_ms;
	uint64_t wall_ms;
	uint64_t memory;
	uint64_t processes;
	uint64_t output; /* bytes on each stream, and in all collected files */
	uint64_t disk;
} Limits;

enum {
	STEP_KEEP = 1 << 0,         /* changes go to the top layer */
	STEP_MERGE_OUTPUT = 1 << 1, /* standard error joins standard output */
	STEP_TERMINAL = 1 << 2,     /* standard input and output are a terminal, fed by FRAME_TYPE */
	STEP_RESULT = 1 << 3,       /* RESULT_FD is open */
	STEP_NAMES_ONLY = 1 << 4,   /* collect files without their content */
	STEP_NO_LINKS = 1 << 5,     /* symbolic links in writable folders are never followed */
	/* The program starts with the right to change its ids, as a PID 1 that its children cannot signal. */
	STEP_SUPERVISOR = 1 << 6,
	/* The program is the container's root, with the usual rights of one. Paths to collect start from /.
	 */
	STEP_ROOT = 1 << 7,
	STEP_NETWORK = 1 << 8,      /* in the container's network namespace, instead of one of its own */
	STEP_DROP_EXCESS = 1 << 9,  /* output past the limit is dropped, and the program runs on */
	STEP_SHOW_LIMITS = 1 << 10, /* in /sys/fs/cgroup, where a JVM looks before it sizes its heap */
	/* With STEP_ROOT: find out whether a program that is left running writes the first path to collect.
	 */
	STEP_TEST_STRAGGLERS = 1 << 11,
	/* The last service is a judge: its output is the program's input, and the other way round. */
	STEP_JUDGED = 1 << 12,
	STEP_SEEN_READS = 1 << 13, /* with STEP_TERMINAL: silence alone never counts as waiting for input */
};

/* A staff program that runs beside the step's, as the grader, in ASIDE_FOLDER. */
typedef struct {
	uint32_t ready_port; /* it is ready once this takes connections, if not 0 */
	uint32_t awaited;    /* the step lasts as long as it does */
} WireService;

typedef struct {
	Limits limits;
	uint32_t flags;
	uint32_t layers[WIRE_MAX_LAYERS]; /* bottom first, up to the first 0 */
	uint32_t aside;                   /* a layer to show read-only in a folder of its own, or 0 */
	uint32_t argument_count;
	/* If not 0, a Python that has started with so many of them, and has run the preload, is copied. */
	uint32_t shared_arguments;
	uint32_t variable_count;
	uint32_t collect_count;
	uint32_t service_count;
	uint32_t service_layer;
	WireService services[WIRE_MAX_SERVICES];
} WireStep;

typedef enum {
	END_EXITED,    /* code: the exit status */
	END_SIGNALLED, /* code: the signal */
	END_NOT_RUN,   /* code: the errno of exec */
	END_CPU_LIMIT,
	END_WALL_LIMIT,
	END_MEMORY_LIMIT,
	END_OUTPUT_LIMIT,
	END_STOPPED,
	END_NOT_READY, /* code: the service that did not start */
	END_SLOW_JUDGE,
	END_STARVED, /* the node, not the program, ran out of processors or memory */
} StepEnd;

/* A judge follows the rules of Kattis's validators. These are its exit statuses. */
enum { JUDGE_ACCEPTS = 42, JUDGE_REJECTS = 43 };
/* Names the folder in which it may leave messages and a score. */
#define JUDGE_FEEDBACK_VARIABLE "FEEDBACK"
/* It may use so many times the program's limit on CPU time. */
#define JUDGE_TIME_FACTOR 30
#define TALK_TAIL 1024

/* What passed between a program and its judge. */
typedef struct {
	uint64_t size, program_size; /* the bytes that both have said, and the program alone */
	/* The last of them. Byte N lies at N % TALK_TAIL. */
	char tail[TALK_TAIL];
	uint8_t is_judges[TALK_TAIL];
	uint8_t met_silence; /* the judge still wanted input when the program had ended */
	uint8_t has_ended;   /* the judge has, and all that follows is set */
	uint32_t end;
	int32_t code;
	/* The start of each file that it left. */
	char message[2048], staff_message[2048], score[64], share[64];
} WireTalk;

/*
 * A wish names a precompiled header that a compiler would have used, had it been in the node's cache. The
 * worker counts wishes, and makes the headers that are wanted often. Each bit is a row of a table in
 * speedups/cache/headers.h.
 */
typedef struct {
	uint32_t version; /* of GCC; 0 for no wish */
	uint32_t flags;
	uint64_t headers[2];
} Wish;

/* What became of one C++ source. */
typedef struct {
	Wish wish;
	enum : uint64_t { NOTE_NONE, NOTE_HEADER_TAKEN, NOTE_CACHE_COLD, NOTE_DECLINED } kind;
} CompilerNote;

typedef struct {
	uint32_t end;
	int32_t code;
	uint64_t cpu_us;
	uint64_t peak_memory;
	/* In the worst stretch of the step, how much longer it waited for a processor than it did anything
	 * else. */
	uint64_t lag_us;
	uint64_t straggler_wrote; /* 1 or 0; see STEP_TEST_STRAGGLERS */
	uint64_t was_copy;        /* of a waiting interpreter */
	CompilerNote notes[WIRE_MAX_NOTES];
} WireOutcome;

/* Each returns false with errno set. The end of the stream is EPIPE. */
bool wire_read(int fd, void *data, size_t size);
bool wire_write(int fd, const void *data, size_t size);
bool wire_send(int fd, FrameType type, const void *head, size_t head_size, const void *tail,
               size_t tail_size);
/* `payload` has room for WIRE_MAX_FRAME bytes and the NUL that is put after them. */
bool wire_receive(int fd, FrameHeader *header, char *payload);

/* One packet of exactly `size` bytes, with descriptors. Those that did not arrive are -1. */
bool wire_send_packet(int socket, const void *data, size_t size, const int *fds, size_t fd_count);
bool wire_receive_packet(int socket, void *data, size_t size, int fds[WIRE_MAX_FDS]);
