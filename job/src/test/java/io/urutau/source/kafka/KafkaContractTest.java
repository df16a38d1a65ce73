package io.urutau.source.kafka;

import io.urutau.source.SourceContract;
import io.urutau.testing.Debezium;
import io.urutau.testing.KafkaServer;
import org.apache.kafka.connect.data.SchemaBuilder;

class KafkaContractTest extends SourceContract {
  private final KafkaServer kafka = KafkaServer.shared();
  private final String prefix = kafka.newPrefix();
  private final Debezium table =
      Debezium.of(
          kafka.create(prefix + "t", 1),
          "id",
          SchemaBuilder.int64(),
          "text",
          SchemaBuilder.string());

  @Override
  protected String sourceKeys() {
    return "kind: kafka, uri: '%s', partitionedByPrimaryKey: true".formatted(kafka.address());
  }

  @Override
  protected String tableNamed(String name) {
    return prefix + name;
  }

  @Override
  protected void insert(long id, String text) {
    kafka.send(table.change("c", id, text));
  }

  @Override
  protected void update(long id, String text) {
    kafka.send(table.change("u", id, text));
  }

  @Override
  protected void delete(long id) {
    kafka.send(table.change("d", id));
    kafka.send(table.tombstone(id));
  }

  @Override
  protected void insertWithMore(long id, int more) {
    kafka.send(
        Debezium.of(
                table.topic(),
                "id",
                SchemaBuilder.int64(),
                "text",
                SchemaBuilder.string(),
                "more",
                SchemaBuilder.int32())
            .change("c", id, null, more));
  }
}
