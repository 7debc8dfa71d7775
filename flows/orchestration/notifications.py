"""Automations that pass alerts, and failed or missed runs, on to a webhook or an Apprise URL."""

import os
from contextlib import suppress
from typing import cast
from uuid import UUID

from apprise import Apprise
from prefect import get_client
from prefect.blocks.notifications import CustomWebhookNotificationBlock, SlackWebhook
from prefect.events.actions import SendNotification
from prefect.events.schemas.automations import AutomationCore, EventTrigger
from prefect.exceptions import ObjectNotFound
from prefect.types import SecretDict
from pydantic import SecretStr

from models.errors import UserError

URL_VARIABLE = "NEWSTAPE_NOTIFY_URL"
BLOCK = "newstape-notify"

# name: the events, the subject and the body
AUTOMATIONS = {
    "newstape alerts": ({"newstape.*"}, "{{ event.event }}", "{{ event.payload.message }}"),
    "newstape failed or missed runs": (
        {f"prefect.flow-run.{state}" for state in ("Failed", "Crashed", "TimedOut", "Late")},
        "newstape: {{ flow.name }} is {{ event.resource['prefect.state-name'] }}",
        "Run {{ flow_run.name }}. {{ event.resource['prefect.state-message'] }}",
    ),
}


def notification_url() -> str | None:
    url = os.environ.get(URL_VARIABLE)
    if url and not _is_webhook(url) and not Apprise().add(url):
        raise UserError(
            f"{URL_VARIABLE} is neither an http(s) address nor a URL that Apprise knows, such as "
            "mailto://, slack:// or ntfy://. Correct it or unset it."
        )
    return url or None


def set_up_notifications(url: str | None) -> None:
    """Point the automations at `url`, or remove them if there is none."""
    client = get_client(sync_client=True)
    for name in AUTOMATIONS:
        for automation in client.read_automations_by_name(name):
            client.delete_automation(automation.id)
    for kind in (CustomWebhookNotificationBlock, SlackWebhook):
        with suppress(ObjectNotFound):
            document = client.read_block_document_by_name(BLOCK, kind.get_block_type_slug())
            client.delete_block_document(document.id)
    if url is None:
        return
    block_id = _save_block(url)
    for name, (events, subject, body) in AUTOMATIONS.items():
        action = SendNotification(block_document_id=block_id, subject=subject, body=body)
        client.create_automation(
            AutomationCore(name=name, trigger=EventTrigger(expect=events), actions=[action])
        )


def _is_webhook(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _save_block(url: str) -> UUID:
    if _is_webhook(url):
        # As a secret, the address is hidden in the UI.
        webhook = CustomWebhookNotificationBlock(
            name="newstape",
            headers=None,
            cookies=None,
            url="{{url}}",
            secrets=SecretDict({"url": url}),
            json_data={"subject": "{{subject}}", "text": "{{body}}"},
        )
        return cast(UUID, webhook.save(BLOCK))
    # Prefect registers no general Apprise block; this one hands any other URL to Apprise as it is.
    return cast(UUID, SlackWebhook(url=SecretStr(url)).save(BLOCK))
