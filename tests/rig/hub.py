"""A hub, and the PostgreSQL, S3 server and Dask cluster that it can run on."""

import glob
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import fsspec

from rig.box import COMMAND
from rig.servers import Server, accepts

BIN = Path(sys.executable).parent


class Listening(Server):
    def __init__(self, folder):
        super().__init__(folder)
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]

    def is_up(self):
        return accepts(socket.AF_INET, ("127.0.0.1", self.port))

    @property
    def output(self):
        return (self.folder / "output").read_text()


class Postgres(Listening):
    """It refuses to run as root, so then it runs as Debian's `postgres` user."""

    def __init__(self, folder):
        super().__init__(folder)
        self.url = f"postgresql://hub@127.0.0.1:{self.port}/postgres"
        self._programs = Path(max(glob.glob("/usr/lib/postgresql/*/bin")))  # noqa: PTH207
        self._as_user = []
        if os.geteuid() == 0:
            folder.parent.chmod(0o711)
            shutil.chown(folder, "postgres")
            self._as_user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
        self._run("initdb", "-D", folder / "data", "-U", "hub", "-A", "trust", "-E", "UTF8", "-N")

    def command(self):
        where = ["-D", self.folder / "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [*self._as_user, self._programs / "postgres", *where]

    def is_up(self):
        return self._run("pg_isready", "-h", "127.0.0.1", "-p", str(self.port), "-U", "hub") == 0

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)  # SIGKILL would leave its children behind.
        self.process.wait()

    def _run(self, program, *arguments):
        command = [*self._as_user, self._programs / program, *arguments]
        return subprocess.run(command, capture_output=True, cwd=self.folder).returncode


class S3(Listening):
    """Moto's server, with one bucket. Its clients have made-up keys, and look for no others."""

    def __init__(self, folder):
        super().__init__(folder)
        self.url = "s3://voices/hub"
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        self.environment = os.environ | self.variables

    def command(self):
        return [BIN / "moto_server", "-H", "127.0.0.1", "-p", str(self.port)]

    def start(self):
        super().start()
        endpoint = self.variables["AWS_ENDPOINT_URL"]
        self.files = fsspec.filesystem(
            "s3", endpoint_url=endpoint, key="made-up", secret="made-up", use_listings_cache=False
        )
        self.files.mkdir("voices")


class Scheduler(Listening):
    def __init__(self, folder):
        super().__init__(folder)
        self.url = f"tcp://127.0.0.1:{self.port}"

    def command(self):
        where = ["--host", "127.0.0.1", "--port", str(self.port)]
        return [BIN / "dask", "scheduler", *where, *_NO_DASHBOARD]


class Worker(Server):
    def __init__(self, folder, scheduler, variables):
        super().__init__(folder)
        self._scheduler, self.environment = scheduler, os.environ | variables

    def command(self):
        where = [self._scheduler.url, "--host", "127.0.0.1", "--local-directory", self.folder]
        return [BIN / "dask", "worker", *where, "--nthreads", "1", "--no-nanny", *_NO_DASHBOARD]

    def is_up(self):
        return "Registered to" in (self.folder / "output").read_text()


_NO_DASHBOARD = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Hub(Listening):
    """`settings` are its HOMESVC_HUB_ variables, in lower case."""

    def __init__(self, folder, variables=None, **settings):
        super().__init__(folder)
        self.data = folder / "data"
        self.url = f"http{'s' * ('certificate' in settings)}://127.0.0.1:{self.port}"
        settings = {"folder": self.data, "port": self.port, "settle": 0} | settings
        own = {f"HOMESVC_HUB_{name.upper()}": str(value) for name, value in settings.items()}
        self.environment = os.environ | own | (variables or {})

    def command(self):
        return [COMMAND, "hub", "serve"]

    def manage(self, *arguments):
        command = [COMMAND, "hub", *arguments]
        return subprocess.check_output(command, env=self.environment, text=True).strip()

    def members(self):
        rows = map(json.loads, self.manage("list", "--json").splitlines())
        return {row["name"]: row for row in rows}

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.stop()
        assert "Traceback" not in self.output, self.output
