"""The simulated head's ONVIF side: the device, media and PTZ calls that a tracker makes, with a checked login."""

import asyncio
import base64
import hashlib
import math
from datetime import datetime, timedelta, timezone
from xml.etree import ElementTree

from aiohttp import web
from isodate import parse_datetime, parse_duration

from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.onvif.link import AXES, SPACES
from tioc_ros.rigs.sim.head import END_STOP_DEG, TILT_RANGE_DEG, SimFault, SimulatedHead

DEVICE, MEDIA = (f"http://www.onvif.org/ver10/{name}/wsdl" for name in ("device", "media"))
PTZ = "http://www.onvif.org/ver20/ptz/wsdl"
ENVELOPE = (
    '<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:tt="http://www.onvif.org/ver10/schema"'
    ' xmlns:ter="http://www.onvif.org/ver10/error"><s:Body>{}</s:Body></s:Envelope>'
)
FAULT = (
    "<s:Fault><s:Code><s:Value>s:Sender</s:Value><s:Subcode><s:Value>ter:{}</s:Value></s:Subcode></s:Code>"
    '<s:Reason><s:Text xml:lang="en">{}</s:Text></s:Reason></s:Fault>'
)
TIMEOUT_RANGE_S = (1, 60)
ZOOM_SPACES = SPACES.replace("PanTilt", "Zoom")
LOGIN_WINDOW = timedelta(seconds=30)
RESET_CLOCK_LAG = timedelta(days=9000)


class _SoapFault(Exception):
    """Its arguments are the subcode and the reason."""


class OnvifCamera:
    """With no password, anyone may drive it."""

    def __init__(self, head: SimulatedHead, password: str) -> None:
        self._head, self._password = head, password

    async def handle(self, request: web.BaseRequest) -> web.Response:
        head = self._head
        envelope = ElementTree.fromstring(await request.read())
        if SimFault.UNPLUGGED in head.faults and request.transport:
            request.transport.abort()
            return web.Response()
        await asyncio.sleep(head.handled_s(now_s()) - now_s())
        try:
            status, body = 200, self._answer(envelope, str(request.url.origin()))
        except _SoapFault as fault:
            status, body = 400, FAULT.format(*fault.args)
        await asyncio.sleep(head.settings.latency_s)
        while SimFault.SILENT in head.faults and request.transport:
            await asyncio.sleep(0.1)
        return web.Response(status=status, text=ENVELOPE.format(body), content_type="application/soap+xml")

    def _answer(self, envelope: ElementTree.Element, origin: str) -> str:
        call = envelope.findall("{*}Body/*")[0]
        namespace, operation = call.tag.lstrip("{").split("}")
        answers = {
            "GetSystemDateAndTime": self._date_and_time,
            "GetServices": lambda: _services(origin),
            "GetProfiles": _profiles,
            "GetConfigurationOptions": lambda: _options("zoom" in self._head.axes),
            "GetStatus": self._status,
            "ContinuousMove": lambda: self._move(call),
            "Stop": lambda: self._stop(call),
        }
        if operation not in answers:
            raise _SoapFault("ActionNotSupported", "Optional Action Not Implemented")
        if operation not in ("GetSystemDateAndTime", "GetServices") and not self._is_logged_in(envelope):
            raise _SoapFault("NotAuthorized", "Sender not Authorized")
        return f'<{operation}Response xmlns="{namespace}">{answers[operation]()}</{operation}Response>'

    def _clock(self) -> datetime:
        return datetime.now(timezone.utc) - RESET_CLOCK_LAG * (SimFault.CLOCK_RESET in self._head.faults)

    def _is_logged_in(self, envelope: ElementTree.Element) -> bool:
        """The WS-Security digest is Base64(SHA-1(nonce + created + password))."""
        digest, nonce, created = (envelope.findtext(f".//{{*}}{tag}", "") for tag in ("Password", "Nonce", "Created"))
        if not (self._password and created):
            return not self._password
        expected = hashlib.sha1(base64.b64decode(nonce) + (created + self._password).encode()).digest()
        return base64.b64decode(digest) == expected and abs(parse_datetime(created) - self._clock()) < LOGIN_WINDOW

    def _date_and_time(self) -> str:
        now = self._clock()
        time = _tags(Hour=now.hour, Minute=now.minute, Second=now.second)
        date = _tags(Year=now.year, Month=now.month, Day=now.day)
        clock = _tags(DateTimeType="Manual", DaylightSavings="false", UTCDateTime=_tags(Time=time, Date=date))
        return f"<SystemDateAndTime>{clock}</SystemDateAndTime>"

    def _status(self) -> str:
        x = self._head.reported_deg(now_s()) / END_STOP_DEG
        y = (
            2 * (self._head.tilt.reported_deg(now_s()) - TILT_RANGE_DEG[0]) / (TILT_RANGE_DEG[1] - TILT_RANGE_DEG[0])
            - 1
        )
        position = f'<tt:PanTilt x="{x:.5f}" y="{y:.5f}" space="{SPACES}PositionGenericSpace"/>'
        if "zoom" in self._head.axes:
            position += f'<tt:Zoom x="{self._head.zoom.reported_deg(now_s()) / 100:.5f}"/>'
        # Like many real cameras, it claims to be idle whatever it does.
        status = _tags(Position=position, MoveStatus=_tags(PanTilt="IDLE"), UtcTime=self._clock().isoformat())
        return f"<PTZStatus>{status}</PTZStatus>"

    def _move(self, call: ElementTree.Element) -> str:
        faults = self._head.faults
        if "zoom" not in self._head.axes and call.find(".//{*}Zoom") is not None:
            raise _SoapFault("SpaceNotSupported", "A space is referenced which is not supported")
        timeout = call.findtext("{*}Timeout")
        timeout_s = parse_duration(timeout).total_seconds() if timeout else TIMEOUT_RANGE_S[1]
        if (timeout and SimFault.REFUSE_TIMEOUT in faults) or not TIMEOUT_RANGE_S[0] <= timeout_s <= TIMEOUT_RANGE_S[1]:
            raise _SoapFault("TimeoutNotSupported", "The specified timeout is not within the supported range")
        for name, axis in self._head.axes.items():
            element = call.find(".//{*}" + AXES[name][0])
            if element is None or (SimFault.IGNORE_ZERO in faults and not any(float(element.get(k, 0)) for k in "xy")):
                continue
            share = float(element.attrib[AXES[name][1]])
            speed = math.copysign(self._head.build.speed_for_share(abs(share), name), share)
            axis.turn(now_s(), speed, timeout_s if share and SimFault.IGNORE_TIMEOUT not in faults else math.inf)
            asyncio.get_running_loop().call_later(timeout_s, axis.expire, now_s() + timeout_s)
        return ""

    def _stop(self, call: ElementTree.Element) -> str:
        if SimFault.REFUSE_STOP in self._head.faults:
            raise _SoapFault("ActionNotSupported", "Optional Action Not Implemented")
        for name, axis in self._head.axes.items():
            if call.findtext("{*}" + AXES[name][0]) != "false":
                axis.turn(now_s(), 0.0)
        return ""


def _tags(**children: object) -> str:
    return "".join(f"<tt:{name}>{content}</tt:{name}>" for name, content in children.items())


def _services(origin: str) -> str:
    version = f"<Version>{_tags(Major=2, Minor=60)}</Version>"
    return "".join(
        f"<Service><Namespace>{namespace}</Namespace><XAddr>{origin}/onvif/{name}</XAddr>{version}</Service>"
        for name, namespace in (("device_service", DEVICE), ("media", MEDIA), ("ptz", PTZ))
    )


def _profiles() -> str:
    ptz = f'<tt:PTZConfiguration token="ptz">{_tags(Name="ptz", UseCount=1, NodeToken="node")}</tt:PTZConfiguration>'
    return f'<Profiles token="main">{_tags(Name="main")}{ptz}</Profiles>'


def _options(has_zoom: bool) -> str:
    def space(kind: str, uri: str, *spans: tuple[float, float]) -> str:
        ranges = {
            name: _tags(Min=low, Max=high) for name, (low, high) in zip(("XRange", "YRange"), spans, strict=False)
        }
        return _tags(**{kind: _tags(URI=uri, **ranges)})

    unit, degrees = (-1, 1), ((-END_STOP_DEG, END_STOP_DEG), TILT_RANGE_DEG)
    spaces = (
        space("AbsolutePanTiltPositionSpace", SPACES + "PositionGenericSpace", unit, unit)
        + space("AbsolutePanTiltPositionSpace", SPACES + "SphericalPositionSpaceDegrees", *degrees)
        + space("AbsoluteZoomPositionSpace", ZOOM_SPACES + "PositionGenericSpace", (0, 1)) * has_zoom
        + space("ContinuousPanTiltVelocitySpace", SPACES + "VelocityGenericSpace", unit, unit)
        + space("ContinuousZoomVelocitySpace", ZOOM_SPACES + "VelocityGenericSpace", unit) * has_zoom
    )
    timeouts = _tags(Min=f"PT{TIMEOUT_RANGE_S[0]}S", Max=f"PT{TIMEOUT_RANGE_S[1]}S")
    return f"<PTZConfigurationOptions>{_tags(Spaces=spaces, PTZTimeout=timeouts)}</PTZConfigurationOptions>"
