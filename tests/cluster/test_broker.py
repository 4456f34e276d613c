"""Reaching Redis."""

import pytest

from elude.core.errors import EludeError, InputError
from elude_worker import redis_client
from elude_worker.redis_broker import RedisBroker
from tests.servers import Redis, SecureRedis, free_port
from tests.serving import wait_for


@pytest.fixture(scope="module")
def redis():
    with SecureRedis() as server:
        yield server


@pytest.mark.parametrize("trusted_by", ["address", "system"])
def test_a_message_gets_through_tls(redis, monkeypatch, trusted_by):
    url = redis.url
    if trusted_by == "system":
        url = url.partition("?")[0]
        monkeypatch.setenv("SSL_CERT_FILE", str(redis.certificate))
    redis.client.flushall()
    RedisBroker(url).wake()
    wait_for(lambda: redis.client.llen("elude"), 30)


@pytest.mark.parametrize("fault", ["self-signed", "Hostname mismatch"])
def test_neither_elude_nor_celery_takes_a_wrong_certificate(redis, monkeypatch, fault):
    url = redis.url.partition("?")[0] if fault == "self-signed" else redis.url.replace("127.0.0.1", "localhost")
    with pytest.raises(EludeError, match=f"^cannot use Redis at .*{fault}"):
        RedisBroker(url)
    monkeypatch.setattr(redis_client, "check", lambda _: None)
    with pytest.raises(Exception, match=fault):
        RedisBroker(url).app.connection_for_write().channel()


@pytest.mark.parametrize(
    ("mode", "options"), [("Cluster", "--cluster-enabled yes --cluster-port {port}"), ("Sentinel", "--sentinel")]
)
def test_what_is_not_a_single_redis_is_refused_by_name(mode, options):
    class Other(Redis):
        def command(self):
            (self.folder / "settings").touch()
            program, *usual = super().command()
            return [program, "settings", *usual, *options.format(port=free_port()).split()]

    with Other() as server, pytest.raises(EludeError, match=f"Redis {mode} is not supported"):
        RedisBroker(server.url)


@pytest.mark.parametrize("option", ["decode_responses=true", "ssl_cert_reqs=none", "pool=5"])
def test_an_option_that_cannot_be_honoured_is_refused_by_name(option):
    with pytest.raises(InputError, match=f"cannot set '{option.partition('=')[0]}'"):
        redis_client.connect(f"redis://127.0.0.1/0?{option}")


def test_a_demoted_server_is_left_for_whatever_the_address_leads_to_next(redis_server):
    client = redis_client.connect(redis_server.url)
    first = client.client_id()
    redis_server.client.replicaof("127.0.0.1", free_port())
    assert "read only replica" in redis_client.fault_of(client)
    assert client.client_id() != first


@pytest.mark.parametrize(
    "url",
    ["amqp://:hunter2@127.0.0.1", "hunter2", "redis://:hunter2/x@127.0.0.1", "redis://:1#hunter2@127.0.0.1"],
)
def test_a_malformed_broker_address_is_refused_without_being_quoted(url):
    with pytest.raises(InputError, match="ELUDE_BROKER_URL") as refusal:
        redis_client.connect(url)
    assert "hunter2" not in str(refusal.value)
