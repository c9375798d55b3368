import pytest

from fastobj_predictor import Camera, InputError, read_camera
from fastobj_predictor.io.calibration import write_camera
from fastobj_predictor.io.settings_file import read_settings

CAMERA = Camera(640, 480, 500.0, 501.0, 320.0, 240.0, "plumb_bob", (-0.1, 1e-3, 0.0, 0.0, 0.0))
CALIBRATION = """image_width: 640
image_height: 480
camera_matrix:
  rows: 3
  cols: 3
  data: [500., 0., 320., 0., 501., 240., 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.1, 1e-3, 0, 0, 0]}
"""
ECHOED = """height: 480
width: 640
distortion_model: plumb_bob
d: [-0.1, 0.001, 0.0, 0.0, 0.0]
k: [500.0, 0.0, 320.0, 0.0, 501.0, 240.0, 0.0, 0.0, 1.0]
binning_x: 0
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
"""
OPENCV = "%YAML:1.0\n---\n" + CALIBRATION.replace("camera_matrix:", "camera_matrix: !!opencv-matrix")


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "saved.yaml").write_bytes(text.encode(encoding))
        return tmp_path / "saved.yaml"

    return save


@pytest.mark.parametrize("text", [CALIBRATION, "\ufeff" + CALIBRATION.replace("\n", "\r\n"), OPENCV, ECHOED])
def test_calibrations_are_read_as_their_tools_write_them(saved, text):
    assert read_camera(saved(text)) == CAMERA


@pytest.mark.parametrize("camera", [CAMERA, Camera(64, 48, 30, 30, 32, 24, "equidistant", (0.1, 0, 0, 0))])
def test_a_written_calibration_reads_back(tmp_path, camera):
    write_camera(tmp_path / "camera.yaml", camera)
    assert read_camera(tmp_path / "camera.yaml") == camera


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[500.,", "[0,", "uncalibrated"),
        ("501.", "501,5", "list of 9"),
        ("-0.1", "-0,1", "6 numbers"),
        ("501.", "high", "'high'"),
        ("320., 0., 501., 240., 0., 0.", "0, 0, 501, 0, 320, 240", "row by row"),
        ("image_height: 480\n", "", "no image_height"),
        ("image_height: 480", "image_width: 480", "line 2.*twice"),
        ("  rows: 3", "\trows: 3", "line 4"),
        ("plumb_bob", "omni", "omni"),
    ],
)
def test_a_wrong_calibration_is_refused_by_its_cause(saved, old, new, cause):
    with pytest.raises(InputError, match=f"saved.yaml.*{cause}"):
        read_camera(saved(CALIBRATION.replace(old, new)))


def test_utf16_is_refused_with_the_remedy(saved):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_camera(saved(CALIBRATION, "utf-16"))


@pytest.mark.parametrize(
    "text",
    [
        "/**:\n  ros__parameters:\n    horizon: 1\n    refine: False\n    plane: [-1, 0, 0, 2e0]\n    qos: auto",
        "robot:\n  perception_node:\n    ros__parameters: {horizon: 1.0, refine: no}\n"
        "  driver:\n    ros__parameters: {horizon: 3.0}\n/**:\n  ros__parameters:\n    plane: [-1.0, 0.0, 0.0, 2.0]",
        "horizon: '1.0'\nrefine: off\nplane: -1, 0, 0, 2",
    ],
)
def test_settings_are_read_from_parameter_files_and_bare_lines(saved, text):
    assert read_settings(saved(text)) == {"horizon": 1.0, "refine": False, "plane": (-1, 0, 0, 2)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/**:\n  ros__parameters:\n    horizn: 1", "did you mean horizon"),
        ("/**:\n  ros__parameters:\n  horizon: 1", "indentation"),
        ("/**:\n  ros_parameters:\n    horizon: 1", "ros__parameters"),
        ("a:\n  ros__parameters: {}\nb:\n  ros__parameters: {}", "/a, /b"),
        ("colour: red", "no setting 'colour'"),
        ("horizon: 0,5", "horizon must be a number"),
        ("horizon: 50", "horizon must be from"),
        ("max_objects: 2.5", "whole number"),
        ("refine: maybe", "true or false"),
        ("- 1", "name: value"),
    ],
)
def test_wrong_settings_are_refused_by_their_cause(saved, text, cause):
    with pytest.raises(InputError, match=f"saved.yaml.*{cause}"):
        read_settings(saved(text))
