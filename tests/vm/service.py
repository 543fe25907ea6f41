"""The service, as systemd and the nurse see it."""

from machine import until

DATA = "/var/lib/colpo"
PYTHON = "$(readlink /opt/colpo/current)/bin/python"  # Numba keeps its cache by path


def service(vm, key):
    return vm.shell(f"systemctl show --value -p {key} colpo")


def wait_status(vm, *statuses):
    assert service(vm, "ActiveState") != "inactive" or service(vm, "Job")
    vm.shell("systemctl start colpo")  # waits for that job, and leaves it the processor
    until(lambda: service(vm, "StatusText") in statuses, 180, f"the status {statuses}")
    assert service(vm, "ActiveState") == "active"


def wake(vm, *statuses):
    wait_status(vm, *statuses or ["ready"])
    if not vm.has_reader:
        vm.plug_reader()


def back_to_work(vm, nurse):
    wake(vm)
    nurse.sign_in()


def write_settings(vm, more=""):
    vm.shell(f"echo '{more}' | cat /opt/test/colpo.toml - >/etc/colpo/colpo.toml && sync")


def is_locked(vm):
    return (
        vm.shell(f"test -d {DATA}/vault && test ! -e {DATA}/vault/whole && echo so", False) == "so"
    )
