"""Which ops do enough work on each element to gain from running in parallel."""

from functools import cache

from tensortune.checker.frameworks.tensorflow.catalogue import Op, canonical_name

HEAVY_WORK = {
    "reads files": "io.matching_files io.read_file raw_ops.ReadFile",
    "decodes images": """
        io.decode_and_crop_jpeg io.decode_bmp io.decode_gif io.decode_image io.decode_jpeg
        io.decode_jxl io.decode_png io.decode_webp raw_ops.DecodeImage raw_ops.DecodeJpeg
        raw_ops.DecodePng
    """,
    "decodes audio": "audio.decode_wav raw_ops.DecodeWav",
    "decodes data": "io.decode_base64 io.decode_compressed io.decode_raw io.parse_tensor",
    "parses records": """
        io.decode_csv io.decode_json_example io.decode_proto io.parse_example
        io.parse_sequence_example io.parse_single_example io.parse_single_sequence_example
    """,
    "transforms images": """
        image.adjust_brightness image.adjust_contrast image.adjust_gamma image.adjust_hue
        image.adjust_jpeg_quality image.adjust_saturation image.per_image_standardization
        image.central_crop image.crop_and_resize image.crop_to_bounding_box image.extract_glimpse
        image.extract_image_patches image.extract_patches image.pad_to_bounding_box
        image.flip_left_right image.flip_up_down image.rot90 image.transpose
        image.grayscale_to_rgb image.hsv_to_rgb image.rgb_to_grayscale image.rgb_to_hsv
        image.rgb_to_yiq image.rgb_to_yuv image.yiq_to_rgb image.yuv_to_rgb
        image.resize image.resize_area image.resize_bicubic image.resize_bilinear
        image.resize_image_with_pad image.resize_nearest_neighbor image.resize_with_crop_or_pad
        image.resize_with_pad
        image.random_brightness image.random_contrast image.random_crop
        image.random_flip_left_right image.random_flip_up_down image.random_hue
        image.random_jpeg_quality image.random_saturation
        image.stateless_random_brightness image.stateless_random_contrast
        image.stateless_random_crop image.stateless_random_flip_left_right
        image.stateless_random_flip_up_down image.stateless_random_hue
        image.stateless_random_jpeg_quality image.stateless_random_saturation
        image.draw_bounding_boxes image.image_gradients image.sobel_edges
        io.encode_jpeg io.encode_png extract_image_patches
        contrib.image.rotate contrib.image.transform contrib.image.translate
        raw_ops.ImageProjectiveTransformV2 raw_ops.ImageProjectiveTransformV3
    """,
    "transforms signals": """
        signal.dct signal.fft signal.fft2d signal.fft3d signal.idct signal.ifft signal.ifft2d
        signal.ifft3d signal.inverse_mdct signal.inverse_stft signal.irfft signal.irfft2d
        signal.irfft3d signal.mdct signal.mfccs_from_log_mel_spectrograms signal.rfft signal.rfft2d
        signal.rfft3d signal.stft raw_ops.AudioSpectrogram raw_ops.Mfcc
    """,
}

PYTHON_CALLBACKS = ("numpy_function", "py_func", "py_function")


def heavy_work(op: Op) -> str | None:
    """Return a phrase such as "decodes images" for a costly op; None for any other."""
    return _work_by_op_name().get(op.name)


def is_python_callback(op: Op) -> bool:
    return op.name in map(canonical_name, PYTHON_CALLBACKS)


@cache
def _work_by_op_name() -> dict[str, str]:
    return {
        canonical_name(name): work for work, names in HEAVY_WORK.items() for name in names.split()
    }
