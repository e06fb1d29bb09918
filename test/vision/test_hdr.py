"""A phone's HDR becomes ordinary colour."""

import shutil
import subprocess

import av
import numpy as np
import pytest

from tioc_ros.video.decoding import upright_picture
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Planes

CURVES = {"smpte2084": 16, "arib-std-b67": 18}


def hdr_frame(planes, curve):
    frame = av.VideoFrame(*planes[0].shape[::-1], "yuv420p10le")
    for plane, levels in zip(frame.planes, planes, strict=True):
        np.frombuffer(plane, np.uint16).reshape(plane.height, -1)[:, : plane.width] = levels
    frame.colorspace, frame.color_primaries, frame.color_trc = 9, 9, CURVES[curve]
    return frame


@pytest.mark.parametrize(("curve", "grey", "white"), [("smpte2084", 0.38, 0.58), ("arib-std-b67", 0.38, 0.75)])
def test_the_reference_levels_of_bt_2408_come_out_as_they_should(curve, grey, white):
    """Its grey card is 26 cd/m², and paper is 203. A display shows BT.709 with a gamma of 2.4."""
    for signal, low, high in [(0, 0, 0), (grey, 0.415, 0.435), (white, 0.88, 0.91), (1, 1, 1)]:
        frame = hdr_frame([np.full((36, 64), round(64 + 876 * signal)), 512, 512], curve)
        film = Planes(frame).fitted(Size(32, 18))
        assert (film.colorspace, film.color_primaries, film.color_trc) == (1, 1, 1)
        assert low <= (film.to_ndarray()[:18].mean() - 16) / 219 <= high
        for picture in (upright_picture(frame), *map(Planes(frame).picture, (Size(64, 36), Size(32, 18)))):
            assert low - 0.015 <= picture.mean() / 255 <= high + 0.015


@pytest.mark.parametrize("curve", CURVES)
def test_colours_agree_with_ffmpeg_s_tone_map(curve):
    if not shutil.which("ffmpeg") or b"zscale" not in subprocess.check_output(["ffmpeg", "-v", "0", "-filters"]):
        pytest.skip("FFmpeg with zscale is not installed")
    random = np.random.default_rng(0)
    patches = [random.integers(low, high, (9, 16)) * 4 for low, high in ((60, 170), (116, 140), (116, 140))]
    planes = [np.kron(one, np.ones((side, side))).astype("<u2") for one, side in zip(patches, (16, 8, 8), strict=True)]
    steps = (
        f"setparams=color_trc={curve}:color_primaries=bt2020:colorspace=bt2020nc:range=tv,"
        f"zscale=t=linear:npl={1000 if 'arib' in curve else 203}:agamma=0,"
        f"format=gbrpf32le,{'exposure=2.3004,' * ('arib' in curve)}zscale=p=bt709,"
        "tonemap=mobius:param=0.5:desat=0:peak=4.926,zscale=t=bt709:m=bt709:r=tv,format=yuv420p"
    )
    command = f"ffmpeg -v error -f rawvideo -pix_fmt yuv420p10le -s 256x144 -i - -vf {steps} -f rawvideo -"
    expected = subprocess.check_output(command.split(), input=b"".join(map(bytes, planes)))
    frames = (
        av.VideoFrame.from_ndarray(np.frombuffer(expected, np.uint8).reshape(-1, 256), "yuv420p"),
        Planes(hdr_frame(planes, curve)).fitted(Size(256, 144)),
    )
    theirs, ours = (one.to_ndarray(format="yuv444p")[:, 8::16, 8::16].astype(int) for one in frames)
    # FFmpeg lets a colour that BT.709 lacks go below black, where we clip it.
    exists = frames[0].to_ndarray(format="rgb24", src_colorspace="itu709")[8::16, 8::16].min(axis=2) > 30
    assert exists.sum() > 90
    assert abs(ours - theirs)[:, exists].max() <= 2
