import json

import cv2
import numpy as np
import pytest

from fastobj_predictor import Camera, InputError, read_camera

K, D = np.array([[500.0, 0, 320], [0, 501, 240], [0, 0, 1]]), (-0.1, 0.01, 0.001, 0.002, 0.0)
CAMERA = Camera(640, 480, 500, 501, 320, 240, "plumb_bob", D)
OST = """# oST version 5.0 parameters

[image]

width
640

height
480

[narrow_stereo/left]

camera matrix
500.000000 0.000000 320.000000
0.000000 501.000000 240.000000
0.000000 0.000000 1.000000

distortion
-0.100000 0.010000 0.001000 0.002000 0.000000

projection
400.000000 0.000000 320.000000 0.000000
0.000000 400.000000 240.000000 0.000000
0.000000 0.000000 1.000000 0.000000
"""
EUROC = f"""%YAML:1.0
sensor_type: camera
T_BS: {{cols: 4, rows: 4, data: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]}}
resolution: [640, 480]
camera_model: pinhole
intrinsics: [500, 501, 320, 240] #fu, fv, cu, cv
distortion_model: radial-tangential
distortion_coefficients: {list(D[:4])}
"""
ECHO = f"""header:
  frame_id: eye
height: 480
width: 640
distortion_model: plumb_bob
d: array('d', {list(D)})
k: {K.ravel().tolist()}
---
"""
SIZE = {"width": 640, "height": 480}
TEXTS = {
    "ost": OST,
    "euroc": EUROC,
    "echoes": ECHO * 3,
    "json rows": json.dumps({"mtx": K.tolist(), "dist": [D], "image_size": [640, 480]}, indent="\t"),
    "realsense": json.dumps(
        SIZE | {"fx": 500, "fy": 501, "ppx": 320, "ppy": 240, "model": "Brown Conrady", "coeffs": D}
    ),
    "scalars": json.dumps(SIZE | dict(zip(("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2"), (500, 501, 320, 240, *D)))),
}


def saved(folder, text):
    (folder / "calibration").write_bytes(text.encode())
    return folder / "calibration"


def kalibr(name="cam0", model="pinhole", intrinsics=(500, 501, 320, 240), lens="radtan", d=D[:4]):
    return (
        f"{name}:\n  camera_model: {model}\n  intrinsics: {list(intrinsics)}\n  distortion_model: {lens}\n"
        f"  distortion_coeffs: {list(d)}\n  resolution: [640, 480]\n  rostopic: /{name}_node/image_raw\n"
    )


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_other_tools_files_give_the_camera(tmp_path, name, mark, newline):
    assert read_camera(saved(tmp_path, mark + TEXTS[name].replace("\n", newline))).agrees_with(CAMERA, 1e-6)


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_what_opencv_stores_gives_the_camera(tmp_path, suffix):
    file = cv2.FileStorage(str(path := tmp_path / f"a{suffix}"), cv2.FILE_STORAGE_WRITE)
    values = {
        "time": "Sat 2 Jan",
        "image_width": 640,
        "image_height": 480,
        "cameraMatrix": K,
        "distCoeffs": np.c_[list(D)],
    }
    for name, value in values.items():
        file.write(name, value)
    file.release()
    assert read_camera(path) == CAMERA


def test_one_of_several_cameras_is_chosen_by_name_topic_or_folder(tmp_path):
    path = saved(tmp_path, kalibr() + kalibr("cam1", intrinsics=(600, 600, 320, 240), lens="equi"))
    assert read_camera(f"{path}:cam0").agrees_with(CAMERA)
    for topic in ("/cam1_node/image_raw/compressed", "mav0/cam1/data"):
        assert read_camera(path, topic=topic) == Camera(640, 480, 600, 600, 320, 240, "equidistant", D[:4])
    with pytest.raises(InputError, match=r"several cameras.*:cam0, :cam1"):
        read_camera(path, topic="/other/image")
    with pytest.raises(InputError, match="no camera cam2"):
        read_camera(f"{path}:cam2")


def double_sphere(x, y, xi, alpha):
    shifted = xi * np.sqrt(x**2 + y**2 + 1) + 1
    return 1 / (alpha * np.sqrt(x**2 + y**2 + shifted**2) + (1 - alpha) * shifted)


@pytest.mark.parametrize(
    ("model", "shape", "lens", "d", "scale"),
    [
        ("omni", [0.8], "none", [], lambda x, y: double_sphere(x, y, 0.8, 0)),
        ("ds", [-0.2, 0.6], "none", [], lambda x, y: double_sphere(x, y, -0.2, 0.6)),
        ("eucm", [0.6, 1.1], "none", [], lambda x, y: 1 / (0.6 * np.sqrt(1.1 * (x**2 + y**2) + 1) + 0.4)),
        ("pinhole", [], "fov", [0.9], lambda x, y: np.arctan(2 * np.hypot(x, y) * np.tan(0.45)) / 0.9 / np.hypot(x, y)),
        ("omni", [0.8], "radtan", [-0.2, 0.05, 1e-4, -1e-4], lambda x, y: double_sphere(x, y, 0.8, 0)),
    ],
)
def test_kalibrs_wide_lenses_keep_their_rays(tmp_path, model, shape, lens, d, scale):
    camera = read_camera(saved(tmp_path, kalibr("cam0", model, [*shape, 500, 501, 320, 240], lens, d)))
    rays = np.random.default_rng(0).uniform(-0.45, 0.45, (100, 2))
    points = np.c_[rays * scale(*rays.T)[:, None], np.ones(100)]
    true = cv2.projectPoints(points, np.zeros(3), np.zeros(3), K, np.array(d if lens == "radtan" else [0.0] * 4))[0]
    assert np.abs(camera.distort(rays * (camera.fx, camera.fy) + (camera.cx, camera.cy)) - true[:, 0]).max() < 0.1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (kalibr(model="cubemap"), "cubemap"),
        (kalibr(model="ds"), "6 intrinsics"),
        (kalibr(intrinsics=(250, 250, 160, 120)), "about 321x241"),
        (kalibr("cam0", "omni", (0.8, 500, 500, 320, 240), d=(0, 0, 0.05, 0)), "pinhole-equi"),
        ("<opencv_storage><K>", "not valid XML"),
        (OST + OST.replace("left", "right"), "several cameras"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_camera(saved(tmp_path, text))
