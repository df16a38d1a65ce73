package io.urutau.sink.couchbase;

import static org.assertj.core.api.Assertions.assertThat;

import com.couchbase.client.core.node.KeyValueLocator;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.couchbase.DocumentStore.Document;
import io.urutau.testing.servers.CouchbaseMockServer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tests the real store against Couchbase's mock. */
class SdkDocumentStoreTest {
  @Test
  void aServerWithoutDurableWritesGetsNoOtherKind() {
    try (SdkDocumentStore store =
        new SdkDocumentStore(MockedStore.plan("", CouchbaseMockServer.PASSWORD))) {
      String message =
          SinkHarness.failure(
              CouchbaseCodes.NOT_DURABLE,
              () ->
                  store.write(
                      DocumentStore.DEFAULT,
                      List.of(Document.absent("durable").with(new byte[] {'1'}))));

      assertThat(message)
          .contains("durability majority")
          .doesNotContain(CouchbaseMockServer.PASSWORD);
      assertThat(store.get(DocumentStore.DEFAULT, List.of("durable")).get(0).content()).isNull();
    }
  }

  @Test
  void aClosedStoreDoesNotConnectAgain() {
    SdkDocumentStore store =
        new SdkDocumentStore(MockedStore.plan("", CouchbaseMockServer.PASSWORD));
    store.close();

    assertThat(
            SinkHarness.failure(
                CouchbaseCodes.UNAVAILABLE, () -> store.get(DocumentStore.DEFAULT, List.of("any"))))
        .contains("has been closed");
  }

  @Test
  void aWrongPasswordIsNamed() {
    try (SdkDocumentStore store = new SdkDocumentStore(MockedStore.plan("", "wrong-s3cret"))) {
      assertThat(
              SinkHarness.failure(
                  CouchbaseCodes.DENIED, () -> store.get(DocumentStore.DEFAULT, List.of("any"))))
          .doesNotContain("wrong-s3cret");
    }
  }

  @Test
  void aMissingRoleIsNamedAndIsNoOutage() {
    CouchbaseMockServer server = CouchbaseMockServer.shared();
    TableName orders = new TableName("shop", "orders");
    try (SdkDocumentStore store =
        new SdkDocumentStore(MockedStore.plan("", CouchbaseMockServer.PASSWORD))) {
      server.answerCollectionRequests(403, 403);
      assertThat(SinkHarness.failure(CouchbaseCodes.MISSING_ROLE, () -> store.exists(orders)))
          .contains("list collections", "Data Monitor", "bucket mirror");

      server.answerCollectionRequests(200, 403);
      assertThat(store.exists(DocumentStore.DEFAULT)).isTrue();
      assertThat(store.exists(orders)).isFalse();
      assertThat(SinkHarness.failure(CouchbaseCodes.MISSING_ROLE, () -> store.create(orders)))
          .contains("create or drop a collection", "the role Manage Scopes");

      server.answerCollectionRequests(401, 401);
      SinkHarness.failure(CouchbaseCodes.DENIED, () -> store.exists(orders));
      server.answerCollectionRequests(503, 503);
      SinkHarness.failure(CouchbaseCodes.UNAVAILABLE, () -> store.exists(orders));

      assertThat(store.get(DocumentStore.DEFAULT, List.of("any"))).hasSize(1);
      server.forbidNextOperation();
      assertThat(
              SinkHarness.failure(
                  CouchbaseCodes.MISSING_ROLE,
                  () -> store.get(DocumentStore.DEFAULT, List.of("any"))))
          .contains("Data Reader and Data Writer");
    }
  }

  @Test
  void aScanWaitsForAWriteToEveryPartition() {
    try (SdkDocumentStore store =
        new SdkDocumentStore(MockedStore.plan("", CouchbaseMockServer.PASSWORD))) {
      assertThat(store.probe()).hasSize(16);
      SinkHarness.failure(
          CouchbaseCodes.TOO_OLD, () -> store.scan(DocumentStore.DEFAULT, ids -> true));
    }
    assertThat(
            SdkDocumentStore.idForEachPartition().stream()
                .map(
                    id ->
                        KeyValueLocator.partitionForKey(id.getBytes(StandardCharsets.UTF_8), 1024))
                .distinct())
        .hasSize(1024);
  }
}
