package io.urutau.source.kafka;

import io.urutau.error.CodedEvent;
import io.urutau.plan.TablePolicies;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.source.ChangeListener;
import io.urutau.source.DeadLetter;
import io.urutau.source.kafka.PartitionQueue.DecodedMessage;
import io.urutau.source.kafka.message.MessageChange;
import io.urutau.source.kafka.message.MessageDecoder;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reports decoded messages to the engine's listener as inserts, updates, deletes and truncations.
 * Only the log reader's thread uses it.
 */
final class MessageChangeEmitter {
  private final Row before = new Row();
  private final Row after = new Row();
  private @Nullable DecodedMessage current;
  private int skipped;

  /** Returns the message that is being emitted, or else the last one that was. */
  @Nullable DecodedMessage current() {
    return current;
  }

  /** Emits all of a topic's fetched messages that need not wait. Returns whether there were any. */
  boolean drain(
      FollowedTopic topic, ToLongFunction<TopicPartition> limits, ChangeListener listener) {
    boolean any = topic.merger.drain(new TableEmitter(topic, listener), limits);
    if (skipped > 0) {
      listener.count(KafkaDriver.SKIPPED.sample(skipped));
      skipped = 0;
    }
    return any;
  }

  private final class TableEmitter implements PartitionMerger.MessageReceiver {
    private final int table;
    private final FollowedTopic topic;
    private final ChangeListener listener;

    TableEmitter(FollowedTopic topic, ChangeListener listener) {
      this.table = topic.index;
      this.topic = topic;
      this.listener = listener;
    }

    /**
     * If this is the create of a change of key, and it lacks large values, those are looked up in
     * the topic's earlier messages. Its delete is not at hand to supply them.
     */
    @Override
    public void emit(DecodedMessage message) {
      MessageChange change = message.change();
      boolean lacksValues =
          change.keyChange() != null && change.after() >= 0 && !rowOf(message).isComplete();
      topic.recentKeyChanges.remember(message);
      report(withCurrentColumns(message, lacksValues), null);
    }

    /**
     * Emits a change of key. If the create lacks large values, the two halves become one update, so
     * that the target takes those values from the old row.
     */
    @Override
    public void emitPair(DecodedMessage delete, DecodedMessage create) {
      if (topic.recentKeyChanges.isRepeated(create, topic.decoder())) {
        emit(delete);
        emit(create);
        return;
      }
      DecodedMessage old = withCurrentColumns(delete, false);
      DecodedMessage moved = withCurrentColumns(create, false);
      while (topic.isOutdated(old.change()) || topic.isOutdated(moved.change())) {
        old = withCurrentColumns(old, false);
        moved = withCurrentColumns(moved, false);
      }
      if (old.change().before() >= 0 && moved.change().action() == MessageChange.RowAction.UPDATE) {
        report(moved, old);
      } else {
        report(old, null);
        report(moved, null);
      }
    }

    /**
     * Announces the message's columns if they are new, and returns the message with its rows packed
     * for the columns that the listener now expects.
     *
     * @param lacksValues whether to search earlier messages for the large values that it left out
     */
    private DecodedMessage withCurrentColumns(DecodedMessage message, boolean lacksValues) {
      DecodedMessage fresh = message;
      if (lacksValues || topic.isOutdated(message.change())) {
        RowBatch rows = new RowBatch();
        MessageChange change =
            topic
                .decoder()
                .decodeAgain(message.message(), rows, lacksValues ? topic.history : null);
        fresh = new DecodedMessage(message.message(), change, rows);
      }
      current = fresh;
      topic.announce(fresh.change().columns(), listener);
      return fresh;
    }

    /**
     * Calls the listener for one message.
     *
     * @param movedFrom the delete of the row's old key, if the message completes a change of key
     */
    private void report(DecodedMessage message, @Nullable DecodedMessage movedFrom) {
      MessageChange change = message.change();
      if (change.after() >= 0) {
        topic.outgrown.requireFit(
            rowOf(message), change.columns().schema().columns(), message.message());
      }
      current = message;
      Row old = oldRowOf(movedFrom == null ? message : movedFrom);
      switch (change.action()) {
        case INSERT, COPY -> listener.insert(table, rowOf(message));
        case UPDATE -> listener.update(table, old, rowOf(message));
        case DELETE -> listener.delete(table, Objects.requireNonNull(old));
        case SKIPPED_DELETE -> listener.skippedDelete(table);
        case TRUNCATE -> {
          if (topic.merger.queues().size() > 1
              && topic.route.policies().onTruncate() == TablePolicies.OnTruncate.PROPAGATE) {
            throw KafkaCodes.UNORDERED_TRUNCATE.error(MessageDecoder.location(message.message()));
          }
          listener.truncate(table);
        }
        case SKIPPED -> skip(message.message(), change.deadLetter());
        case NONE -> {}
      }
    }

    private void skip(ConsumerRecord<byte[], byte[]> message, @Nullable CodedEvent deadLetter) {
      if (topic.isReread(message)) {
        return;
      }
      skipped++;
      if (deadLetter != null) {
        listener.deadLetter(
            table,
            new DeadLetter.SkippedMessage(
                deadLetter,
                new KafkaMessageInfo(message),
                message.value() == null ? null : ByteBuffer.wrap(message.value())));
      }
    }

    private Row rowOf(DecodedMessage message) {
      return after.wrap(message.rows().array(), message.change().after());
    }

    private @Nullable Row oldRowOf(DecodedMessage message) {
      int start = message.change().before();
      return start < 0 ? null : before.wrap(message.rows().array(), start);
    }
  }
}
