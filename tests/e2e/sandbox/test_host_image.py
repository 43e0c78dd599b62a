"""The default image has the tools that are installed on the node, and nothing that its admin wrote."""
import hashlib
import subprocess
import textwrap

import pytest

from each_format import FORMATS, task
from helpers import suite, verdicts
from stack import PROGRAMS

pytestmark = pytest.mark.promise_2

# Changes reach only this mount namespace. /run forbids programs, as it does under systemd.
PRIVATE_NODE = """
    mount -t tmpfs none "$0"
    for place in /etc /var/lib/dpkg /var/lib/ucf; do
        mkdir -p "$0/upper$place" "$0/work$place" $place
        mount -t overlay -o "lowerdir=$place,upperdir=$0/upper$place,workdir=$0/work$place" none $place
    done
    mkdir -p /run/gradespool-sandbox
    mount --bind -o noexec /run/gradespool-sandbox /run/gradespool-sandbox
"""
RUNS_SCRIPT = {"kind": "command", "command": "true", "run": ["sh", "run.sh"]}
PRICE = {"Main.java": """
    public class Main {
        public static void main(String[] arguments) {
            java.util.UUID.randomUUID(); // fails without java.security
            System.out.println(java.text.NumberFormat.getCurrencyInstance().format(1234.5));
        }
    }
"""}


def on_private_node(local, changes):
    script = PRIVATE_NODE + textwrap.dedent(changes) + '\nexec "$@"'
    local.wrapper = ["unshare", "--mount", "sh", "-ec", script, local.place({})]


def autograder(script):
    return {"run_autograder": "#!/bin/sh\n" + textwrap.dedent(script) +
            "\necho '{\"score\": 0}' >/autograder/results/results.json"}


def printed(local, script, files=None):
    return local.grade(autograder(script), files or {"x": ""})["log"]


def installing(name):
    """A script that does what dpkg and ucf would for a package whose files each hold `shipped`."""
    digest = hashlib.md5(b"shipped\n").hexdigest()
    return f"""
        mkdir -p /etc/{name}/conf.d /etc/{name}/closed
        for file in kept edited private by-ucf plain closed/inner; do echo shipped >/etc/{name}/$file; done
        ln -s kept /etc/{name}/listed
        ln -s ../by-ucf /etc/{name}/conf.d/20-by-ucf
        printf '/etc/{name}%s\\n' '' /conf.d /closed /listed /plain >/var/lib/dpkg/info/{name}.list
        echo '{digest}  etc/{name}/plain' >/var/lib/dpkg/info/{name}.md5sums
        echo '{digest}  /etc/{name}/by-ucf' >>/var/lib/ucf/hashfile
        printf 'Package: {name}\\nConffiles:\\n' >>/var/lib/dpkg/status
        printf ' /etc/{name}/%s {digest}\\n' kept edited private closed/inner >>/var/lib/dpkg/status
    """


def test_etc_has_what_packages_shipped_and_nothing_that_an_admin_wrote(local):
    on_private_node(local, installing("tool") + """
        mkdir /etc/SECRET-folder
        for file in /etc/new /etc/tool/new /etc/tool/edited /etc/protocols /etc/fonts/new /etc/ssl/certs/new.pem \\
            /etc/alternatives/new /etc/pam.d/su $(echo /etc/java-*-openjdk | cut -d' ' -f1)/new
        do
            mkdir -p $(dirname $file)
            echo SECRET-text >>$file
        done
        chmod o-r /etc/tool/private
        chmod o-x /etc/tool/closed
        ln -s /usr/bin/true /etc/SECRET-name
        ln -s /usr/bin/true /etc/SECRET-folder/true
        ln -s /usr/SECRET-target /etc/alternatives/dangling
        ln -s /usr/../etc/new /etc/tool/conf.d/new
        ln -s ../edited /etc/tool/conf.d/edited
        ln -sf /usr/share/zoneinfo/Asia/Tokyo /etc/localtime
    """)
    look = """
        grep -rl SECRET- /etc
        find /etc -name '*SECRET*' -o -lname '*SECRET*'
        date +%Z
        cd /etc/tool
        find | sort
    """
    expected = "UTC . ./by-ucf ./conf.d ./conf.d/20-by-ucf ./kept ./listed ./plain"
    assert printed(local, look).split() == expected.split()
    assignment = suite({"stdout": expected, "compare": "tokens"}, build=RUNS_SCRIPT)
    assert verdicts(local.grade(assignment, {"run.sh": look})) == ["passed"]


def test_a_package_shows_without_a_restart(local):
    """The package comes after the first report, and the second submission waits until it is there."""
    pause = {"x": "while [ ! -e /.gradespool/speedups/cache/go ]; do sleep 0.02; done"}
    state = local.place({})
    script = PRIVATE_NODE + f"""
        "$@" | {{
            read -r first
            {installing("late")}
            touch {state}/cache/go
            tail -n 1
        }}
    """
    assignment = suite({"command": "sh x; test -e /etc/late/kept"}, build="python", limits={"time": "30s"})
    submissions = [local.place(files | {"a.py": ""}) for files in ({"x": ""}, pause, {"x": ""}, {"x": ""})]
    done = subprocess.run(["unshare", "--mount", "sh", "-ec", script, local.place({}), "env",
                           f"GRADESPOOL_STATE={state}", PROGRAMS / "gradectl", "grade", "--json", "--jobs=1",
                           local.place(assignment), *submissions], capture_output=True, text=True)
    assert '"verdict":"passed"' in done.stdout.replace(" ", ""), done


@pytest.mark.slow
def test_java_has_a_country_however_it_is_started_and_whatever_the_admin_edited(local):
    on_private_node(local, "for file in /etc/java-*/security/java.security; do echo '# edited' >>$file; done")
    script = """
        cd submission
        javac Main.java
        "$(dirname "$(readlink -f /usr/bin/javac)")/java" Main
        java -Duser.language=de -Duser.country=CH Main | cut -c1-3
        printf 'a\\nB\\n' | sort
    """
    assert printed(local, script, PRICE) == "$1,234.50\nCHF\nB\na\n"


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS)
def test_java_has_a_country_under_a_makefile(local, form):
    makefile = "main:\n\tjavac Main.java\n\tprintf '#!/bin/sh\\njava Main 2>&1' >main\n\tchmod +x main\n"
    report = local.grade(task(form, "make", {"x": "$1,234.50"}), PRICE | {"Makefile": makefile})
    assert report["score"] == 1, report


def test_an_autograders_root_can_become_other_users_and_they_cannot(local):
    script = """
        runuser -u nobody -- id -un
        su student -c 'id -un; su root -c id 2>/dev/null'
        useradd -m added
        su - added -c pwd
        echo 'mine 1/tcp' >>/etc/services
        getent services mine http | cut -d' ' -f1
    """
    assert printed(local, script).split() == ["nobody", "student", "/home/added", "mine", "http"]


@pytest.mark.slow
@pytest.mark.parametrize("command, output", [
    ("python3 -c 'import matplotlib.pyplot as p; p.plot([1]); p.savefig(\"a.png\"); p.show()'; ls *.png", "a.png"),
    ("Rscript -e 'cat(sum(1:4))'", "10"),
    ("mvn -v 2>&1 | grep -o 'locale: en_US'", "locale: en_US"),
    ("php -r 'echo mb_strlen(\"é\");'", "1"),
    ("echo 'class P { static void Main() { System.Console.Write(1.5); } }' >p.cs; mcs p.cs; mono p.exe", "1.5"),
], ids=["matplotlib", "R", "Maven", "PHP", "Mono"])
def test_an_installed_tool_works_in_silence_within_the_usual_limits(local, command, output):
    assignment = suite({"stdout": output}, build=RUNS_SCRIPT)
    report = local.grade(assignment, {"run.sh": f"exec 2>&1\n{command}"})
    assert verdicts(report) == ["passed"], report


def test_of_opt_only_the_tools_of_builds_show(local):
    opt = local.place({"runtime/bin/node": "#!/bin/sh\ncat /opt/runtime/share/word", "runtime/share/word": "shown",
                       "runtime/.token": "", "runtime/etc/settings": "", "payroll/bin/payroll": "#!/bin/sh"})
    commands = local.place({"local/bin/node": "#!/bin/sh\nexec /opt/runtime/bin/node",
                            "local/bin/payroll": "#!/bin/sh\nexec /opt/payroll/bin/payroll"})
    local.wrapper = ["unshare", "--mount", "sh", "-ec", 'chmod -R 755 "$0" "$1"; mount --bind "$0" /opt; '
                     'mount -t overlay -o "lowerdir=$1:/usr" none /usr; shift; exec "$@"', opt, commands]
    tests = [{"command": "node", "stdout": "shown"}, {"command": "ls -A /opt/runtime", "stdout": "bin\nshare\n"},
             {"command": "test ! -e /opt/payroll"}]
    assert verdicts(local.grade(suite(*tests, build="command"), {"x": ""})) == ["passed"] * 3
