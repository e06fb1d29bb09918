"""What goes over the wire, held against the makers' documents. The peers here share no code with the product.

VISCA bytes are from Sony's command lists for the BRC-X400, BRC-X1000 and ILME-FR7.
"""

import asyncio
from contextlib import asynccontextmanager

import pytest
from rig_support import simulated_head, virtual

from tioc_ros.errors import InputError
from tioc_ros.rigs.address import Address, parse_address
from tioc_ros.rigs.connect import connected
from tioc_ros.rigs.link import LinkError, RefusedError
from tioc_ros.rigs.sim.head import Build
from tioc_ros.rigs.sim.server import serving
from tioc_ros.rigs.sim.visca import ACCEPTED, ViscaCamera
from tioc_ros.settings.head import Head

STOP = "81 01 06 01 01 01 03 03 ff"
DONE = ["90 41 ff", "90 51 ff"]


@asynccontextmanager
async def scripted(scheme, answer):
    """Yield an open link to a peer that replies `answer(hex)`, and the list of what that peer hears."""
    heard, loop = [], asyncio.get_running_loop()

    class Peer(asyncio.Protocol, asyncio.DatagramProtocol):
        def connection_made(self, transport):
            self.transport, self.free_s = transport, 0.0

        def datagram_received(self, data, sender):
            heard.append(data.hex(" "))
            for reply in answer(heard[-1]):
                self.transport.sendto(bytes.fromhex(reply), sender)

        def data_received(self, data):
            heard.append(data.hex(" "))
            # A byte at a time, as a stream may be cut anywhere.
            for byte in bytes.fromhex("".join(answer(heard[-1]))):
                self.free_s = max(self.free_s, loop.time()) + 1e-3
                loop.call_at(self.free_s, self.transport.write, bytes([byte]))

    if scheme == "visca+tcp":
        server = await loop.create_server(Peer, "127.0.0.1", 0)
        port = server.sockets[0].getsockname()[1]
    else:
        server, _ = await loop.create_datagram_endpoint(Peer, local_addr=("127.0.0.1", 0))
        port = server.get_extra_info("sockname")[1]
    try:
        async with connected(Address(scheme, "127.0.0.1", port), 0.4) as link:
            yield link, heard
    finally:
        server.close()


def bare_camera(position):
    answers = {"81 09 06 12": position, "81 09 06 07": "07 0f 0f 0f 07 0f 0f 0f", "81 09 06 44": "02"}
    answers["81 09 04 47"] = "00 0d 0c 01"
    return lambda frame: [f"90 50 {answers[frame[:11]]} ff"] if frame[:11] in answers else DONE


def sony_camera(packet):
    sequence, frame = packet[12:23], packet[24:]
    if packet.startswith("02 00"):
        return [f"02 01 00 01 {sequence} 01"]
    replies = bare_camera("00 00 00 00 00 00 00 00")(frame)
    return [f"01 11 00 {len(reply.split()):02x} {sequence} {reply}" for reply in replies]


@virtual
async def test_sony_packets_are_the_manuals():
    async with scripted("visca+udp", sony_camera) as (link, heard):
        await link.drive(24)
        await link.drive(-5)
        await link.position()
    assert heard == [
        "02 00 00 01 00 00 00 00 01",
        f"01 00 00 09 00 00 00 01 {STOP}",
        "01 00 00 09 00 00 00 02 81 01 06 01 18 01 02 03 ff",
        "01 00 00 09 00 00 00 03 81 01 06 01 05 01 01 03 ff",
        "01 10 00 05 00 00 00 04 81 09 06 12 ff",
    ]


@virtual
async def test_a_lost_packet_keeps_its_number_and_a_bad_number_resets_them():
    script = iter([sony_camera, sony_camera, lambda _: [], lambda _: ["02 01 00 02 00 00 00 02 0f 01"]])
    async with scripted("visca+udp", lambda packet: next(script, sony_camera)(packet)) as (link, heard):
        await link.drive(0)
    numbered = [f"01 00 00 09 00 00 00 0{number} {STOP}" for number in (2, 2, 1)]
    assert heard[2:] == [*numbered[:2], "02 00 00 01 00 00 00 00 01", numbered[2]]


@pytest.mark.parametrize("scheme", ["visca+tcp", "visca+bare-udp"])
@pytest.mark.parametrize(
    ("position", "counts"),
    [
        ("0d 0e 00 00 0f 0c 00 00", -170 * 51.2),
        ("02 02 00 00 01 02 00 00", 170 * 51.2),
        ("0f 0f 0f 0f 00 00 00 00", -1),
        ("0f 06 03 05 09 00 00 00 00", -0x09CA7),
        ("0f 06 03 05 09 0f 0e 04 05 0b", -0x09CA7),
        ("00 09 0c 0a 07 00 0b 03 0b 00", 0x09CA7),
    ],
)
@virtual
async def test_the_manuals_end_positions_are_read(scheme, position, counts):
    async with scripted(scheme, bare_camera(position)) as (link, heard):
        assert await link.position() == counts
    assert heard == [STOP, "81 09 06 12 ff"]


@virtual
async def test_limits_and_slow_mode_are_the_manuals():
    async with scripted("visca+bare-udp", bare_camera("00 00 00 00 00 00 00 00")) as (link, heard):
        await link.fence(-0x2200, 0x2200)
        await link.unfence()
        await link.set_slow_mode(True)
    assert heard[2:10] == [
        "81 09 06 07 00 ff",
        "81 01 06 07 00 00 0d 0e 00 00 07 0f 0f 0f ff",
        "81 09 06 07 01 ff",
        "81 01 06 07 00 01 02 02 00 00 07 0f 0f 0f ff",
        "81 01 06 07 01 00 07 0f 0f 0f 07 0f 0f 0f ff",
        "81 01 06 07 01 01 07 0f 0f 0f 07 0f 0f 0f ff",
        "81 01 06 44 02 ff",
        "81 09 06 44 ff",
    ]


@pytest.mark.parametrize(
    ("replies", "error", "cause"),
    [
        (["90 60 02 ff"], RefusedError, "does not understand"),
        (["90 61 41 ff"], RefusedError, "standby"),
        (["90 61 04 ff", "ff", "88 30 02 ff", "00 01"], LinkError, "no answer"),
    ],
)
@virtual
async def test_a_stop_that_is_not_accepted_is_an_error(replies, error, cause):
    with pytest.raises(error, match=cause):
        async with scripted("visca+bare-udp", lambda _: replies):
            pass


@pytest.mark.parametrize("scheme", ["visca+udp", "visca+tcp", "visca+bare-udp"])
@virtual
async def test_a_camera_that_answers_as_number_two_and_without_a_header_is_heard(scheme):
    def answer(packet):
        frame = packet[24:] if scheme == "visca+udp" else packet
        return ["a0" + reply[2:] for reply in bare_camera("00 01 00 00 00 00 00 00")(frame)]

    async with scripted(scheme, answer) as (link, _):
        assert await link.position() == 256


@virtual
async def test_pan_and_tilt_share_a_frame_and_a_stop():
    async with scripted("visca+tcp", bare_camera("00 00 00 00 0f 0c 00 00")) as (link, heard):
        await link.drive(5)
        await link.drive(3, "tilt")
        await link.stop()
        assert await link.position("tilt") == -20 * 51.2
    assert heard[2:4] == ["81 01 06 01 05 03 02 01 ff", STOP]


@virtual
async def test_zoom_frames_are_the_manuals_and_a_stop_covers_them():
    async with scripted("visca+tcp", bare_camera("00 00 00 00 00 00 00 00")) as (link, heard):
        await link.drive(1, "zoom")
        await link.drive(-8, "zoom")
        await link.stop()
        assert await link.position("zoom") == 0x0DC1
    assert heard[1:] == ["81 01 04 07 20 ff", "81 01 04 07 37 ff", STOP, "81 01 04 07 00 ff", "81 09 04 47 ff"]


@pytest.mark.parametrize("reply", [["90 60 02 ff"], []])
@virtual
async def test_limits_that_cannot_be_read_are_never_written(reply):
    camera = bare_camera("00 00 00 00 00 00 00 00")
    async with scripted("visca+tcp", lambda one: reply if "09 06 07" in one else camera(one)) as (link, heard):
        assert not await link.fence(-1000, 1000)
        await link.unfence()
    assert not [frame for frame in heard if frame.startswith("81 01 06 07")]


@virtual
async def test_a_fence_leaves_the_whole_tilt_range_on_a_camera_that_wants_a_tilt():
    head = simulated_head()
    async with serving(head) as address, connected(address, 0.4) as link:
        assert await link.fence(-1024, 1024)
        assert (head.motor.stops_deg, head.tilt_limits) == ((-20, 20), [-20 * 51.2, 90 * 51.2])
        await link.unfence()
    assert (head.motor.stops_deg, head.tilt_limits) == ((-170, 170), [None, None])


@pytest.mark.parametrize("has_home", [True, False])
@virtual
async def test_the_owners_limits_are_never_widened_and_outlive_a_killed_program(has_home, monkeypatch):
    if not has_home:
        monkeypatch.setenv("XDG_STATE_HOME", "/dev/null/state")
    head = simulated_head()
    head.motor.stops_deg, head.tilt_limits = (-100, 10), [-600, 300]
    async with serving(head) as address:
        for pan_deg in (20, 40):
            async with connected(address, 0.4) as link:
                assert await link.own_limits() == [-5120, 512]
                assert await link.fence(-51.2 * pan_deg, 51.2 * pan_deg)
                assert (head.motor.stops_deg, head.tilt_limits) == ((-pan_deg, 10), [-600, 300])
                if pan_deg == 40:
                    await link.unfence()
    assert (head.motor.stops_deg, head.tilt_limits) == ((-100, 10), [-600, 300])


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("visca+udp://cam.invalid", "visca+udp://cam.invalid:52381"),
        (" VISCA+TCP://127.0.0.1/ ", "visca+tcp://127.0.0.1:5678"),
        ("visca+bare-udp://[::1]", "visca+bare-udp://[::1]:1259"),
        ("onvif+https://admin:p%40ss@127.0.0.1", "onvif+https://admin@127.0.0.1:443"),
        ("onvif://admin:p%40ss@127.0.0.1:8000/onvif/device_service", "onvif://admin@127.0.0.1:8000"),
    ],
)
def test_urls_are_read_and_shown_without_their_password(url, shown):
    address = parse_address(url)
    assert str(address) == shown
    assert address.password == ("p@ss" if "onvif" in url else "")
    assert "p@ss" not in repr(address)


@pytest.mark.parametrize(
    "url",
    ["", "127.0.0.1", "http://admin:s3cret@127.0.0.1", "onvif://admin:s3cret", "onvif://admin:1/s3cret@127.0.0.1"],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(InputError, match="SCHEME") as caught:
        parse_address(url)
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize("speeds", ["1,1 2,9", "1 two", "-1", "nan", "[1.1, 2.9]"])
def test_a_bad_speed_table_is_refused(speeds):
    with pytest.raises(InputError, match=r"head\.speeds_deg_s"):
        Head(speeds_deg_s=speeds)


@virtual
async def test_a_completion_that_trails_its_ack_does_not_shift_the_later_replies(monkeypatch):
    receive = ViscaCamera.receive

    def late_completion(camera, handle, send):
        later = asyncio.get_running_loop().call_later
        receive(camera, handle, lambda reply: later(0.001, send, reply) if reply == ACCEPTED[1] else send(reply))

    monkeypatch.setattr(ViscaCamera, "receive", late_completion)
    head = simulated_head("visca+tcp", Build(slow_speeds_deg_s=()), pan_deg=10.0)
    async with serving(head) as address, connected(address, 0.4) as link:
        assert not await link.set_slow_mode(False)
        assert await link.position() == 512
