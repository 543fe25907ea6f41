"""The installer on a running device. Only pip's part is left out, as it would take an hour here."""

from card import DATABASE_ROW, found_on_card
from service import DATA, is_locked, service, wait_status, wake

SWAPPED = "KE-7319-swapped"
# A release becomes a link to the one that the image holds.
INSTALLER = r"""rm -rf /tmp/new && mkdir /tmp/new && cp -r /opt/test/systemd /tmp/new
sed -i -e '/^copy_source$/d; /^install_packages$/d; s,/releases,/links,' \
    -e 's,^build_release$,ln -s /opt/colpo/releases/*/bin $release; cp $here/*colpo.* $release,' \
    /tmp/new/systemd/install"""
FAIL_ONCE_STARTED = (
    "sed -i '/^ExecStart=/a ExecStartPost=/bin/false' /tmp/new/systemd/colpo.service"
)


def fit_released_card(vm):
    """With the released version's records, and a filesystem that cannot yet encrypt."""
    vm.shell(f"""set -e; systemctl stop colpo; umount {DATA}; blkdiscard -f /dev/vdb
        mke2fs -qt ext4 -m 0 -N 9999 -J size=8 /dev/vdb; mount {DATA}
        cp -r /opt/test/data/. {DATA}; chown -R colpo: {DATA}
        chown root: {DATA}/lost+found; sync""")


def leave_free(vm, size):
    free = int(vm.shell(f"df -B1 --output=avail {DATA} | tail -1"))
    vm.shell(f"fallocate -l {free - size} $(mktemp -p {DATA}/lost+found) && sync")


def install(vm, *, failing=False):
    vm.shell(INSTALLER)
    if failing:
        vm.shell(FAIL_ONCE_STARTED)
    before = vm.shell("readlink /opt/colpo/current")
    said = vm.shell("/tmp/new/systemd/install", check=not failing)
    assert ("The old version is still running" if failing else "Upgraded, and running") in said, (
        said
    )
    assert (vm.shell("readlink /opt/colpo/current") == before) == failing
    assert service(vm, "ActiveState") == "active"
    assert not vm.shell(f"find {DATA} -name before-upgrade")


def upgrade_released(vm, _nurse):
    """A released device, too full for another exam, which has been swapping to its card.

    That version cannot draw on a second DRM node, so it runs unseen.
    """
    vm.boot(thaw="enrolled")
    fit_released_card(vm)
    leave_free(vm, 30_000_000)
    vm.shell(f"""set -e; ln -sfn /opt/released /opt/colpo/current
        sed -i /hands_free/d /etc/colpo/colpo.toml
        cp /opt/released/colpo.service /etc/systemd/system
        sed -i '/^User=/a Environment=QT_QPA_PLATFORM=offscreen' /opt/released/colpo.service
        yes {SWAPPED} | head -c 8M >/swapfile; chmod 600 /swapfile; mkswap /swapfile
        echo '/swapfile none swap sw 0 0' >>/etc/fstab; swapon -a; systemctl daemon-reload
        mkdir -p /var/tmp/systemd-private-0-colpo.service-0/tmp
        echo {SWAPPED} >/var/tmp/systemd-private-0-colpo.service-0/tmp/left; sync""")
    assert found_on_card(vm, [SWAPPED])
    install(vm, failing=True)
    listed = vm.shell(f"sudo -u colpo /opt/released/bin/colpo records list --data {DATA}")
    assert "014" in listed, listed
    print("A new version that migrated and then failed gave way to the released one.")
    install(vm)
    assert "encrypt" in vm.shell("dumpe2fs -h /dev/vdb | grep features:")
    assert not vm.shell("swapon -a; swapon --show; sync")
    assert not found_on_card(vm, [SWAPPED])
    print("A full, released device was upgraded, and its swap overwritten.")


def upgrade_encrypted(vm, nurse):
    vm.boot(thaw="locked")
    install(vm, failing=True)
    assert is_locked(vm)
    wake(vm)
    nurse.sign_in()
    before = nurse.latest()
    install(vm)
    wait_status(vm, "ready")
    assert nurse.latest() == before
    vm.shell("sync")
    assert not found_on_card(vm, [DATABASE_ROW], disks=["data"])
    print("A locked device went back, and an open one was upgraded, with no copy in the clear.")
