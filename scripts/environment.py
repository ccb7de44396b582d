"""Setting up a virtual environment for this checkout, on any system. The scripts beside it use it.

It needs only the standard library. It also runs on macOS's own Python 3.9, to say that this is too old.
"""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / os.environ.get("VENV", ".venv")
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")

# Debian's and Ubuntu's packages.
OPENCV_LIBRARIES = ["libgl1", "libglib2.0-0"]
TEST_TOOLS = ["ffmpeg", "xvfb", "xdotool", "poppler-utils", "strace", "iproute2"]
DEBIAN_BROWSERS = ["chromium", "firefox-esr"]  # Ubuntu has browsers only as snaps

CHECK_VERSION = """
import sys
if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit("rtau needs Python 3.11 to 3.14, but %s is %s" % (sys.executable, sys.version.split()[0]))
"""


def install(dev: bool = False) -> None:
    """Install rtau at the locked versions, unless that is done. `dev` adds the extras and the test tools."""
    if shutil.which("apt-get"):
        _install_system_packages(dev)
    _install_python_packages(ROOT / ("requirements-dev.lock" if dev else "requirements.lock"))
    if dev and not shutil.which("ffmpeg", path=activated()["PATH"]):
        _install_bundled_ffmpeg()


def activated() -> dict[str, str]:
    """The environment variables for a program that runs in the virtual environment."""
    return {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"}


def run(*command: object, **options: object) -> None:
    """Run a command and, if it fails, exit with its status. Ctrl-C reaches it too, and it decides when to end."""
    process = subprocess.Popen([str(part) for part in command], **options)
    while process.returncode is None:
        with suppress(KeyboardInterrupt):
            process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _install_system_packages(dev: bool) -> None:
    needed = list(OPENCV_LIBRARIES)
    if importlib.util.find_spec("ensurepip") is None:  # Debian's Python comes without it
        needed.append("python3-venv")
    wanted = needed + _test_tools() if dev else needed
    if _are_installed(wanted):
        return
    satisfy = ["apt-get", "satisfy", "-y", "--no-install-recommends", *wanted]
    by_hand = f"sudo apt-get update && sudo {shlex.join(satisfy)}"
    is_root = os.geteuid() == 0
    if is_root or _user_agrees(f"Some system packages are missing. Run `{by_hand}`?"):
        _say(f"Installing {' '.join(wanted)} with apt-get")
        as_root = ["env", "DEBIAN_FRONTEND=noninteractive"]
        if not is_root:
            as_root.insert(0, "sudo")
        run(*as_root, "apt-get", "update", "-qq")
        run(*as_root, *satisfy, "-qq", stdout=subprocess.DEVNULL)
    elif _are_installed(needed):
        _say(f"The tests that need a missing tool will be skipped. To install the tools, run: {by_hand}")
    else:
        sys.exit(f"rtau needs some system packages. Run this, and try again: {by_hand}")


def _test_tools() -> list[str]:
    is_ubuntu = "ubuntu" in Path("/etc/os-release").read_text(encoding="utf-8")  # or a system built on it
    return TEST_TOOLS if is_ubuntu else TEST_TOOLS + DEBIAN_BROWSERS


def _are_installed(packages: list[str]) -> bool:
    simulate = ["apt-get", "--simulate", "satisfy", *packages]
    plan = subprocess.run(simulate, env={**os.environ, "LC_ALL": "C"}, capture_output=True, text=True).stdout
    return "\n0 upgraded, 0 newly" in plan


def _user_agrees(question: str) -> bool:
    """False if nobody is there to ask."""
    if not sys.stdin.isatty():
        return False
    _say(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _install_python_packages(lock: Path) -> None:
    installed_lock = VENV / lock.name
    if installed_lock.exists() and installed_lock.read_bytes() == lock.read_bytes():
        return
    if not shutil.which("pip", path=str(PROGRAMS)):
        base_python = os.environ.get("PYTHON") or sys.executable
        run(base_python, "-c", CHECK_VERSION)
        run(base_python, "-m", "venv", VENV)
    _say(f"Installing the packages of {lock.name} into {VENV}")
    # --no-deps leaves out what the tests' MediaPipe asks for and does not need: JAX, and a second OpenCV.
    pip_install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    run(*pip_install, "--requirement", lock)
    run(*pip_install, "--editable", ROOT)
    shutil.copy(lock, installed_lock)


def _install_bundled_ffmpeg() -> None:
    """The tests make their videos with ffmpeg. Where the system has none, they take the one in a wheel."""
    copy = "import shutil, sys, imageio_ffmpeg; shutil.copy(imageio_ffmpeg.get_ffmpeg_exe(), sys.argv[1])"
    run(PYTHON, "-c", copy, PROGRAMS / f"ffmpeg{PYTHON.suffix}")
