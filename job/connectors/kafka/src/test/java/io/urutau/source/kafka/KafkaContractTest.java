package io.urutau.source.kafka;

import io.urutau.plan.SourcePlan;
import io.urutau.plan.TableName;
import io.urutau.source.SourceContract;
import io.urutau.source.kafka.spec.KafkaSettings;
import io.urutau.testing.servers.DebeziumMessages;
import io.urutau.testing.servers.KafkaServer;
import java.util.List;
import org.apache.kafka.connect.data.SchemaBuilder;

class KafkaContractTest extends SourceContract {
  private final KafkaServer kafka = KafkaServer.shared();
  private final String prefix = kafka.newPrefix();
  private final DebeziumMessages table =
      DebeziumMessages.of(
          kafka.create(prefix + "t", 1),
          "id",
          SchemaBuilder.int64(),
          "text",
          SchemaBuilder.string());

  @Override
  protected SourcePlan sourceAt(String address) {
    return new SourcePlan(
        "kafka",
        new KafkaSettings(
            List.of(address),
            null,
            null,
            KafkaSettings.MessageFormat.DEBEZIUM,
            null,
            KafkaSettings.OnDecodeError.FAIL));
  }

  @Override
  protected String address() {
    return kafka.address();
  }

  @Override
  protected TableName tableNamed(String name) {
    return TableName.topic(prefix + name);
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
        DebeziumMessages.of(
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
