"""What `make install` and `make deb` give."""
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from helpers import roomy_memory_folder, write_files
from stack import BUILD, PROGRAMS, ROOT

PACKAGE = BUILD / "gradespool.deb"
GUEST = {"etc/fstab": "/dev/vda / ext4 defaults 0 0\n", "etc/hosts": "127.0.0.1 localhost guest\n",
         "etc/hostname": "guest\n",
         "etc/systemd/system/guest.service": """
    [Unit]
    Requires=multi-user.target
    After=multi-user.target
    SuccessAction=poweroff-force
    FailureAction=poweroff-force
    [Service]
    Delegate=yes
    ExecStart=bash /root/tests/e2e/ops/guest.sh
    ExecStopPost=journalctl --no-pager -n 15 -u graderd -u gradespool-api
    StandardOutput=tty
    TTYPath=/dev/ttyS0
"""}


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def test_install_honours_prefix_and_destdir_and_keeps_settings(tmp_path):
    write_files(tmp_path, {"etc/gradespool/api.yaml": "mine"})
    output("make", "-o", "programs", "install", f"DESTDIR={tmp_path}", "PREFIX=/opt/g", cwd=ROOT)
    assert {path.name for path in tmp_path.iterdir()} == {"etc", "opt"}
    assert (tmp_path / "etc/gradespool/api.yaml").read_text() == "mine"
    assert (tmp_path / "etc/gradespool/graderd.yaml").stat().st_mode & 0o777 == 0o600
    units = "".join(path.read_text() for path in tmp_path.glob("opt/g/lib/systemd/system/*"))
    assert [output(f"{tmp_path}{program}", "--version").split()[0]
            for program in sorted(re.findall(r"ExecStart=(\S+)", units))] == [
        "gradespool.fcgi", "graderd"]
    assert "\\-\\-dry\\-run" in (tmp_path / "opt/g/share/man/man1/gradectl.1").read_text()


@pytest.mark.parametrize("words, offered",
                         [("re", "release regrade"), ("regrade lab --d", "--dry-run"), ("grade x", "")])
def test_the_shell_completes_commands_and_options(words, offered):
    script = (f". config/gradectl.bash; COMP_WORDS=(gradectl {words}); COMP_CWORD={len(words.split())};"
              f"_gradectl {PROGRAMS}/gradectl; echo ${{COMPREPLY[@]}}")
    assert output("bash", "-c", script, cwd=ROOT).strip() == offered


@pytest.mark.slow
def test_lintian_accepts_the_package():
    done = subprocess.run(["lintian", "--allow-root", "--fail-on", "error,warning", PACKAGE], capture_output=True,
                          text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.alone
def test_on_a_clean_debian_with_cgroup_v2_five_commands_grade_and_the_limits_hold():
    [first_steps] = re.findall(r"five commands.*?```sh\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.S)
    assert len(first_steps.splitlines()) == 5
    # The machine has no network, so what apt would fetch is there already.
    needed = ", ".join(output("dpkg-deb", "--field", PACKAGE, field).strip() for field in ("Depends", "Recommends"))
    with tempfile.TemporaryDirectory(dir=roomy_memory_folder() or "/var/tmp") as scratch:
        root, disk = Path(scratch, "root"), Path(scratch, "disk")
        output("unshare", "--mount", "mmdebstrap", "--quiet", "--variant=apt",
               "--include=linux-image-cloud-amd64,systemd-sysv,dbus,sudo,man-db,runc",
               "--include=python3-pytest,python3-requests,python3-psycopg2",
               f"--customize-hook=chroot $1 apt-get -qq satisfy '{needed}'", "bookworm", root)
        write_files(root, GUEST | {"root/first-steps.sh": first_steps})
        shutil.copy(PACKAGE, root / "root")
        shutil.copytree(ROOT / "tests", root / "root/tests")
        output("mke2fs", "-q", "-t", "ext4", "-d", root, disk, "4G")
        [kernel], [initrd] = root.glob("boot/vmlinuz-*"), root.glob("boot/initrd.img-*")
        console = output("qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "4G", "-nographic",
                         "-nic", "none", "-no-reboot", "-kernel", kernel, "-initrd", initrd, "-drive",
                         f"file={disk},format=raw,if=virtio,cache=unsafe", "-append",
                         "root=/dev/vda rw console=ttyS0 quiet panic=-1 systemd.unit=guest.service "
                         "systemd.mask=serial-getty@ttyS0.service",
                         stdin=subprocess.DEVNULL, errors="replace", timeout=2400)
    print(console)
    assert "Score: 5/5" in console and "\nThe guest is content." in console
