/*
 * A slot is a number that one launcher on the host holds at a time, by a lock. The number gives that launcher
 * a range of user ids, a cgroup and a copy of /etc, which no other launcher uses.
 */
#pragma once

/*
 * Holds the lock files and each slot's /etc. Each launcher covers it with a tmpfs that only it sees, and that
 * dies with it.
 */
#define RUN_FOLDER "/run/gradespool-sandbox"

#define MAX_SLOTS 2048
#define IDS_PER_SLOT 65536
/* Above the ranges that systemd and /etc/subuid give out, and below 2^31. */
#define SLOTS_FIRST_ID 0x70000000U
/* Two more ranges follow the slots': one for building images, and one that owns the files of images. */
#define BUILD_FIRST_ID (SLOTS_FIRST_ID + MAX_SLOTS * IDS_PER_SLOT)
#define IMAGE_FIRST_ID (BUILD_FIRST_ID + IDS_PER_SLOT)
