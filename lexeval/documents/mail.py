"""The body and the attachments of an e-mail message (RFC 5322), or of a web archive, which has the same form."""

import email
import email.policy
from dataclasses import dataclass
from email.message import EmailMessage

from lexeval.errors import DataError


@dataclass(frozen=True, slots=True)
class MailPart:
    """An attachment, or a message's body, which has no name."""

    name: str
    content: bytes


def mail_parts(data: bytes) -> list[MailPart]:
    """Return the bodies and attachments of a message and of those that it forwards, without logos and signatures."""
    message = email.message_from_bytes(data, policy=email.policy.default)
    if not message.keys():
        raise DataError("not an e-mail message. Save it again as .eml.")
    messages = [message]
    messages += [part.get_content() for part in message.walk() if part.get_content_type() == "message/rfc822"]
    bodies = [each.get_body(("html", "plain")) for each in messages]
    parts = []
    for part in message.walk():
        if part.is_multipart() or part.get_content_subtype().endswith("-signature"):
            continue
        if any(part is body for body in bodies):
            parts.append(MailPart("", _content(part)))
        elif part.get_content_maintype() == "image" and part["Content-ID"] and not part.is_attachment():
            continue
        elif part.get_filename() or part.is_attachment() or part.get_content_maintype() == "application":
            parts.append(MailPart(part.get_filename() or "attachment", _content(part)))
    return parts


def _content(part: EmailMessage) -> bytes:
    if encoding := part["Content-Transfer-Encoding"]:
        part.replace_header("Content-Transfer-Encoding", encoding.strip())  # with a space after it, it is not decoded
    content = part.get_payload(decode=True)
    if not isinstance(content, bytes):
        return b""
    if charset := part.get_content_charset():
        try:
            return content.decode(charset).encode()
        except (LookupError, UnicodeDecodeError):
            pass  # the label is wrong, so the encoding is detected, as it is for a file
    return content
