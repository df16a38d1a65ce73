package io.urutau.lake.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileIOTracker;
import org.apache.iceberg.rest.RESTCatalogProperties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StorageGrantTest {
  private static final String ENDPOINT = RESTCatalogProperties.REMOTE_SIGNING_ENDPOINT;
  private static final Instant START = Instant.parse("2026-01-01T12:00:00Z");

  private Instant now = START;

  @ParameterizedTest
  @CsvSource({
    "s3.remote-signing-enabled=true, http://catalog/v1/table/sign",
    "s3.signer.uri=http://old, http://old/v1/aws/s3/sign",
    "s3.signer.uri=http://old/ s3.signer.endpoint=v1/s, http://old/v1/s",
    "s3.signer.endpoint=v1/s, http://catalog/v1/s",
    "signer.endpoint=http://new/s s3.signer.uri=http://old s3.signer.endpoint=v1/s, http://new/s",
    "signer.uri=http://new, http://new/v1/table/sign"
  })
  void findsTheSignerByTheOldKeysAndTheNew(String given, String endpoint) {
    assertThat(grant(given).properties())
        .containsEntry(ENDPOINT, endpoint)
        .doesNotContainKeys("signer.uri", "signer.endpoint");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "s3.session-token-expires-at-ms",
        "gcs.oauth2.token-expires-at",
        "adls.sas-token-expires-at-ms.account"
      })
  void isRenewedHalfWayAndUsedToItsEndWhileTheCatalogIsDown(String expiry) {
    AtomicInteger renewals = new AtomicInteger();
    Supplier<StorageGrant> down =
        () -> {
          renewals.incrementAndGet();
          throw new IllegalStateException("the catalog is down");
        };
    try (FileIOTracker tracker = new FileIOTracker()) {
      FileIO io =
          new RenewingFileIO(
              grant(expiry + "=" + START.plusSeconds(100).toEpochMilli()),
              down,
              tracker,
              () -> now);
      for (int second : List.of(49, 50, 51, 99)) {
        now = START.plusSeconds(second);
        io.newInputFile("/file");
        assertThat(renewals).hasValue(second < 50 ? 0 : second < 99 ? 1 : 2);
      }
      now = START.plusSeconds(100);
      assertThatThrownBy(() -> io.newInputFile("/file")).hasMessage("the catalog is down");
    }
  }

  private static StorageGrant grant(String given) {
    Map<String, String> properties =
        new HashMap<>(Map.of("uri", "http://catalog", ENDPOINT, "v1/table/sign"));
    Stream.of(given.split(" "))
        .map(pair -> pair.split("="))
        .forEach(pair -> properties.put(pair[0], pair[1]));
    SchemeFileIO io = new SchemeFileIO();
    io.initialize(properties);
    return StorageGrant.of(io).orElseThrow();
  }
}
