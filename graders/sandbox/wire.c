#include "graders/sandbox/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

typedef union {
	struct cmsghdr header;
	char room[CMSG_SPACE(WIRE_MAX_FDS * sizeof(int))];
} Rights;

bool wire_read(int fd, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));

		if (count == 0)
			errno = EPIPE;
		if (count <= 0)
			return false;
		done += count;
	}
	return true;
}

bool wire_write(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (count < 0)
			return false;
		done += count;
	}
	return true;
}

bool wire_send(int fd, FrameType type, const void *head, size_t head_size, const void *tail, size_t tail_size)
{
	FrameHeader header = {type, head_size + tail_size};
	struct iovec parts[] = {
		{&header, sizeof header}, {(void *)head, head_size}, {(void *)tail, tail_size}};

	if (head_size + tail_size > WIRE_MAX_FRAME) {
		errno = E2BIG;
		return false;
	}

	ssize_t sent = TEMP_FAILURE_RETRY(writev(fd, parts, 3));

	if (sent < 0)
		return false;
	/* Whatever did not fit follows part by part. */
	for (int i = 0; i < 3; i++) {
		size_t done = (size_t)sent < parts[i].iov_len ? (size_t)sent : parts[i].iov_len;

		if (done < parts[i].iov_len &&
		    !wire_write(fd, (char *)parts[i].iov_base + done, parts[i].iov_len - done))
			return false;
		sent -= (ssize_t)done;
	}
	return true;
}

bool wire_receive(int fd, FrameHeader *header, char *payload)
{
	if (!wire_read(fd, header, sizeof *header))
		return false;
	if (header->size > WIRE_MAX_FRAME) {
		errno = EPROTO;
		return false;
	}
	payload[header->size] = '\0';
	return wire_read(fd, payload, header->size);
}

bool wire_send_packet(int socket, const void *data, size_t size, const int *fds, size_t fd_count)
{
	Rights rights = {.room = {}};
	struct msghdr message = {.msg_iov = &(struct iovec){(void *)data, size}, .msg_iovlen = 1};

	if (fd_count) {
		rights.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(rights.room + CMSG_LEN(0), fds, fd_count * sizeof(int));
		message.msg_control = &rights;
		message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool wire_receive_packet(int socket, void *data, size_t size, int fds[WIRE_MAX_FDS])
{
	Rights rights = {.room = {}};
	struct msghdr message = {.msg_iov = &(struct iovec){data, size},
	                         .msg_iovlen = 1,
	                         .msg_control = &rights,
	                         .msg_controllen = CMSG_LEN(WIRE_MAX_FDS * sizeof(int))};
	ssize_t count = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));

	memset(fds, -1, WIRE_MAX_FDS * sizeof(int));
	if (count > 0 && CMSG_FIRSTHDR(&message) && rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(fds, rights.room + CMSG_LEN(0), rights.header.cmsg_len - CMSG_LEN(0));
	if (count >= 0 && (size_t)count != size)
		errno = EPIPE;
	return count == (ssize_t)size;
}
