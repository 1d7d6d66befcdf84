"""What cameras need on macOS: the user's permission, and OpenCV's numbering."""

import logging
import threading

from lineament.errors import SourceError

_log = logging.getLogger(__name__)
_POLL_SECONDS = 0.1


def wait_for_permission(cancelled: threading.Event) -> None:
    """Ask for the camera if macOS never has, and wait for the answer. Any thread may call this.

    OpenCV asks too, but fails without waiting. A refusal is a `SourceError`.
    """
    import AVFoundation

    devices = AVFoundation.AVCaptureDevice
    status = devices.authorizationStatusForMediaType_(AVFoundation.AVMediaTypeVideo)
    if status == AVFoundation.AVAuthorizationStatusAuthorized:
        return
    if status == AVFoundation.AVAuthorizationStatusNotDetermined:
        _log.info("Waiting for your permission to use the camera.")
        answers: list[bool] = []
        devices.requestAccessForMediaType_completionHandler_(
            AVFoundation.AVMediaTypeVideo, lambda granted: answers.append(granted)
        )
        while not answers:
            if threading.current_thread() is threading.main_thread():  # as OpenCV does, to show it
                now = AVFoundation.NSDate.date()
                AVFoundation.NSRunLoop.currentRunLoop().runUntilDate_(now)
            if cancelled.wait(_POLL_SECONDS):
                return
        if answers[0]:
            return
    raise SourceError(
        "macOS denies the camera to this program, or to the terminal that started it. "
        "Allow it in System Settings > Privacy & Security > Camera."
    )


def opencv_numbers() -> dict[str, int]:
    """OpenCV's number for each camera, by its unique id.

    OpenCV also counts devices that mix video with sound, which cv2-enumerate-cameras leaves out.
    With one of those plugged in, the latter's numbers would open the wrong camera.
    """
    import AVFoundation

    ids = [
        str(device.uniqueID())
        for kind in (AVFoundation.AVMediaTypeVideo, AVFoundation.AVMediaTypeMuxed)
        for device in AVFoundation.AVCaptureDevice.devicesWithMediaType_(kind)
    ]
    return {unique_id: number for number, unique_id in enumerate(sorted(ids))}
