package io.urutau.sink.couchbase;

import static org.assertj.core.api.Assertions.assertThat;

import com.couchbase.client.core.node.KeyValueLocator;
import io.urutau.sink.Run;
import io.urutau.sink.couchbase.Store.Document;
import io.urutau.testing.CouchbaseMockServer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The real driver's hold on the mock, with nothing stood in for. */
class SdkStoreTest {
  @Test
  void aServerWithoutDurableWritesGetsNoOtherKind() {
    try (SdkStore store = new SdkStore(MockedStore.plan("", CouchbaseMockServer.PASSWORD))) {
      String message =
          Run.failure(
              CouchbaseCodes.NOT_DURABLE,
              () ->
                  store.write(
                      Store.DEFAULT, List.of(Document.absent("durable").with(new byte[] {'1'}))));

      assertThat(message)
          .contains("durability majority")
          .doesNotContain(CouchbaseMockServer.PASSWORD);
      assertThat(store.get(Store.DEFAULT, List.of("durable")).get(0).content()).isNull();
    }
  }

  @Test
  void aClosedStoreDoesNotConnectAgain() {
    SdkStore store = new SdkStore(MockedStore.plan("", CouchbaseMockServer.PASSWORD));
    store.close();

    assertThat(
            Run.failure(CouchbaseCodes.UNAVAILABLE, () -> store.get(Store.DEFAULT, List.of("any"))))
        .contains("has been closed");
  }

  @Test
  void aWrongPasswordIsNamed() {
    try (SdkStore store = new SdkStore(MockedStore.plan("", "wrong-s3cret"))) {
      assertThat(Run.failure(CouchbaseCodes.DENIED, () -> store.get(Store.DEFAULT, List.of("any"))))
          .doesNotContain("wrong-s3cret");
    }
  }

  @Test
  void aScanWaitsForAWriteToEveryPartition() {
    try (SdkStore store = new SdkStore(MockedStore.plan("", CouchbaseMockServer.PASSWORD))) {
      assertThat(store.probe()).hasSize(16);
      Run.failure(CouchbaseCodes.TOO_OLD, () -> store.scan(Store.DEFAULT, ids -> true));
    }
    assertThat(
            SdkStore.idForEachPartition().stream()
                .map(
                    id ->
                        KeyValueLocator.partitionForKey(id.getBytes(StandardCharsets.UTF_8), 1024))
                .distinct())
        .hasSize(1024);
  }
}
