#!/bin/bash
# Runs in the virtual machine of test_package.py, as a unit, once /root/first-steps.sh is there.
set -eux
cd /root
test "$(stat -fc %T /sys/fs/cgroup)" = cgroup2fs

# shellcheck source=/dev/null
. ./first-steps.sh
gradectl doctor
gradectl setup

# Requests wait in the socket through a restart, and a run under way is finished first.
gradectl submit add /usr/share/gradespool/examples/c/solution --user restarted &
systemctl restart gradespool-api graderd
wait $!
systemd-analyze security --threshold=20 gradespool-api.service | tail -n 1
# The API starts its archive reader under the unit's own filter.
python3 -c 'import io, os, requests, zipfile
reply = requests.get(os.environ["GRADESPOOL_URL"] + "/assignments/add/files",
                     headers={"X-API-Key": os.environ["GRADESPOOL_STAFF_KEY"]})
assert "restarted/add.c" in zipfile.ZipFile(io.BytesIO(reply.content)).namelist()'
man -w gradectl graderd gradespool.fcgi

GRADESPOOL_INSTALLED=1 GRADESPOOL_PROGRAMS=/usr/bin python3 -m pytest -q -p no:cacheprovider \
	tests/e2e/sandbox/test_sandbox.py tests/e2e/sandbox/test_misbehaviour.py \
	tests/e2e/sandbox/test_speedups.py::test_python_tests_are_copies_that_share_no_chance -m 'not slow' \
	-k 'not grader.py'
journalctl -u graderd | grep -c '"outcome":"recorded"'
test "$(psql -Atc "SELECT count(*) FROM gradespool.audit_log WHERE action = 'claim_lost'" gradespool)" = 0

dpkg --install gradespool.deb
gradectl submit add /usr/share/gradespool/examples/c/solution --user upgraded
dpkg --purge gradespool
nginx -t
test ! -e /sys/fs/cgroup/system.slice/graderd.service
echo "The guest is content."
