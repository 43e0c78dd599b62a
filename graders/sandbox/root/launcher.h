/* This folder holds all that runs as root on a node. Nothing outside it includes its headers. */
#pragma once

#include "graders/sandbox/sandbox.h"

/* Replies once when it is ready, then serves the requests of requests.h until the socket closes. */
[[noreturn]] void launcher_main(int socket, const SandboxOptions *options);
