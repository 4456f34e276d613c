"""The operator's settings, from `ELUDE_*` environment variables."""

from pathlib import Path
from urllib.parse import quote

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from elude.core.errors import InputError
from elude.core.validation import explained
from elude_store.database import Database
from elude_store.folder import DataFolder

MOST_SLOTS = 1024


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ELUDE_", env_ignore_empty=True, str_strip_whitespace=True)

    data: Path | None = None
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    token: SecretStr | None = None
    concurrency: int | None = Field(None, ge=1, le=MOST_SLOTS)
    heartbeat_file: Path | None = None
    slice_seconds: float = Field(3, gt=0, le=3600)
    lease_seconds: float = Field(8, ge=0.5, le=3600)

    @classmethod
    def from_environment(cls) -> "Config":
        try:
            return cls()
        except ValidationError as error:
            faults = (f"ELUDE_{str(fault['loc'][0]).upper()}: {explained(fault)}" for fault in error.errors())
            raise InputError("\n".join(faults)) from None

    @property
    def folder(self) -> DataFolder:
        return DataFolder(self.data)

    def owner_token(self) -> str:
        return self.token.get_secret_value() if self.token else self.folder.token()

    @property
    def maintenance_seconds(self) -> float:
        """How often leases are renewed and checked."""
        return min(1, self.lease_seconds / 4)

    def database(self, for_slot: bool = False) -> Database:
        default = f"sqlite:///{quote(str(self.folder.database))}"
        return Database(self.database_url.get_secret_value() if self.database_url else default, for_slot)
