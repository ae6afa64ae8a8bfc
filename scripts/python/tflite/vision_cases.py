"""Detection, and MediaPipe's operators. LiteRT lacks the latter, so their formulas are written out here."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from flatbuffers import flexbuffers

from tflite.builder import Operator, Tensor
from tflite.reference import Array
from tflite.spelling import Case, Cases, coded, constant, fixed, given, graph, one, random, reals, result, weights


def detection() -> Cases:
    corners = random.uniform(0, 1, (30, 2))
    boxes = given(np.hstack([corners, corners + random.uniform(0.2, 0.6, (30, 2))]), np.float32)
    inputs = [boxes, reals(30, low=0, high=1), fixed(25), fixed(0.3, np.float32), fixed(0.2, np.float32)]
    yield "NON_MAX_SUPPRESSION_V4", one("NON_MAX_SUPPRESSION_V4", inputs, outputs=[result(np.int32), result(np.int32)])
    for sigma in (0, 0.2):
        outputs = [result(np.int32), result(), result(np.int32)]
        yield (
            f"NON_MAX_SUPPRESSION_V5 with sigma {sigma}",
            one("NON_MAX_SUPPRESSION_V5", [*inputs, fixed(sigma, np.float32)], outputs=outputs),
        )
    halved = [given([[0, 0, 2, 2], [0, 0, 2, 1], [5, 5, 6, 6]], np.float32), given([0.9, 0.8, 0.7], np.float32)]
    yield (
        "NON_MAX_SUPPRESSION_V4 at its threshold",
        one(
            "NON_MAX_SUPPRESSION_V4",
            [*halved, fixed(2), fixed(0.5, np.float32), fixed(0, np.float32)],
            outputs=[result(np.int32), result(np.int32)],
        ),
    )

    floats = [reals(1, 40, 4), reals(1, 40, 4, low=0, high=1), constant(reals(40, 4, low=0.2, high=0.8))]
    in_bytes = [
        coded(1, 40, 4, dtype=np.uint8, zero_point=128),
        given(random.permutation(160).reshape(1, 40, 4), np.uint8),
        constant(coded(40, 4, dtype=np.uint8, scale=0.004)),
    ]
    in_bytes[1].scale = 1 / 160
    # LiteRT leaves what its default suppression doesn't fill as it finds it, so there that is all filled.
    for name, inputs, fields in (
        ("by box", floats, {"max_detections": 6}),
        ("with two classes a box", floats, {"max_detections": 6, "max_classes_per_detection": 2}),
        ("by class", floats, {"max_detections": 12, "use_regular_nms": True, "detections_per_class": 3}),
        ("of bytes", in_bytes, {"max_detections": 6}),
    ):
        settings = {
            "max_classes_per_detection": 1,
            "num_classes": 3,
            "nms_score_threshold": 0.3,
            "nms_iou_threshold": 0.4,
        }
        settings |= {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0, **fields}
        yield (
            f"TFLite_Detection_PostProcess {name}",
            one(
                "TFLite_Detection_PostProcess", inputs, bytes(flexbuffers.Dumps(settings)), [result() for _ in range(4)]
            ),
        )


def bilinear(image: Array, x: float, y: float) -> Array:
    rows, columns = (
        np.maximum(1 - abs(np.arange(size) - at), 0) for size, at in zip(image.shape, (y, x), strict=False)
    )
    return np.einsum("y,x,yxc->c", rows, columns, image)


def crop(image: Array, matrix: Array, height: int, width: int) -> Array:
    cropped = np.zeros((1, height, width, image.shape[3]), np.float32)
    for row, column in np.ndindex(height, width):
        x, y = matrix[0, :2] @ [column + 0.5, row + 0.5, 0, 1] - 0.5
        if 0 <= x <= image.shape[2] - 1 and 0 <= y <= image.shape[1] - 1:
            cropped[0, row, column] = bilinear(image[0], x, y)
    return cropped


def move_landmarks(points: Array, matrix: Array) -> Array:
    return np.concatenate([points[..., :2] @ matrix[0, :2, :2].T + matrix[0, :2, 3], points[..., 2:]], -1)


def crop_matrix(points: Array, settings: dict[str, float], subset: list[int]) -> Array:
    plane = points[0, :, 0] + 1j * points[0, :, 1]
    across = plane[int(settings["right_rotation_idx"])] - plane[int(settings["left_rotation_idx"])]
    turn = np.exp(1j * (settings.get("target_rotation_radians", 0) - np.angle(across)))
    turned = plane[subset] * turn
    centre = (turned.real.min() + turned.real.max() + 1j * (turned.imag.min() + turned.imag.max())) / 2 / turn
    right = np.ptp(turned.real) * settings["scale_x"] / settings["output_width"] / turn
    down = 1j * np.ptp(turned.imag) * settings["scale_y"] / settings["output_height"] / turn
    row = np.array([right, down, 0, centre - (right * settings["output_width"] + down * settings["output_height"]) / 2])
    return np.array([[row.real, row.imag, [0, 0, 1, 0], [0, 0, 0, 1]]], np.float32)


def pool_and_unpool(x: Array) -> Sequence[Array]:
    windows = x.reshape(1, 2, 2, 3, 3, 2)
    largest = windows.max((2, 4), keepdims=True)
    indices = windows.transpose(0, 1, 3, 5, 2, 4).reshape(1, 2, 3, 2, 6).argmax(-1) + 0.1
    return [largest.squeeze((2, 4)), indices.astype(np.float32), (windows * (windows == largest)).reshape(x.shape)]


def mediapipe() -> Cases:
    def second_version(name: str, inputs: list[Tensor], settings: object) -> Operator:
        return Operator(name, inputs, [result()], bytes(flexbuffers.Dumps(settings)) if settings else b"", version=2)

    same_2_by_3 = np.array([1, 3, 2, 3, 2, 0, 0, 0, 0, 0], np.int32).tobytes()
    pool = Operator("MaxPoolingWithArgmax2D", [reals(1, 4, 9, 2)], [result(), result()], same_2_by_3)
    unpool = Operator("MaxUnpooling2D", pool.outputs, [result()], same_2_by_3)
    yield (
        "pooling with indices, and unpooling",
        Case([graph(pool, unpool, outputs=[*pool.outputs, *unpool.outputs])], expected=pool_and_unpool),
    )

    filters, bias = weights(3, 2, 3, 4), weights(3)

    def spread(x: Array) -> Sequence[Array]:
        return [np.einsum("nhwi,oyxi->nhywxo", x, filters.data).reshape(1, 4, 9, 3) + bias.data]

    yield (
        "Convolution2DTransposeBias",
        one("Convolution2DTransposeBias", [reals(1, 2, 3, 4), filters, bias], same_2_by_3[:12], expected=spread),
    )

    def resample(image: Array, warp: Array) -> Sequence[Array]:
        places = itertools.product(range(2), range(4), range(5))
        return [
            np.array([bilinear(image[place[0]], *warp[place]) for place in places], np.float32).reshape(image.shape)
        ]

    yield "Resampler", one("Resampler", [reals(2, 4, 5, 3), reals(2, 4, 5, 2, high=6)], b"", expected=resample)

    subset = [0, 2, 3, 5]
    settings = {
        "left_rotation_idx": 1,
        "right_rotation_idx": 4,
        "target_rotation_radians": math.pi / 3,
        "output_height": 5,
        "output_width": 4,
        "scale_x": 1.5,
        "scale_y": 2.5,
    }
    find = second_version(
        "Landmarks2TransformMatrix", [reals(1, 6, 3, low=0, high=7)], {**settings, "subset_idxs": subset}
    )
    cut = second_version(
        "TransformTensorBilinear", [reals(1, 8, 9, 2), *find.outputs], {"output_height": 5, "output_width": 4}
    )
    move = second_version("TransformLandmarks", [reals(1, 7, 3), *find.outputs], None)

    def attend(landmarks: Array, image: Array, points: Array) -> Sequence[Array]:
        matrix = crop_matrix(landmarks, settings, subset)
        return [matrix, crop(image, matrix, 5, 4), move_landmarks(points, matrix)]

    yield (
        "a crop around landmarks",
        Case([graph(find, cut, move, outputs=[*find.outputs, *cut.outputs, *move.outputs])], expected=attend),
    )
