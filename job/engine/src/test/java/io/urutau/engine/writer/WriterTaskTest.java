package io.urutau.engine.writer;

import static io.urutau.engine.protocol.SampleMessages.assign;
import static io.urutau.engine.protocol.SampleMessages.boundary;
import static io.urutau.engine.protocol.SampleMessages.end;
import static io.urutau.engine.protocol.SampleMessages.insert;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.ScriptedSink;
import io.urutau.sink.SinkCodes;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class WriterTaskTest {
  private final BlockingQueue<Runnable> mailbox = new LinkedBlockingQueue<>();
  private final List<DataMessage> out = new ArrayList<>();
  private final CompletableFuture<Void> storageAnswers = new CompletableFuture<>();

  @TempDir Path scratch;

  @Test
  void aWriteThatHangsHoldsUpOnlyItsOwnTableWhoseMessagesStayInOrder() throws InterruptedException {
    try (WriterTask writer = writerWhoseFirstTable(storageAnswers::join)) {
      Stream.of(assign(1), assign(2), insert(1, 10), boundary(1, 1)).forEach(writer::accept);
      Stream.of(insert(1, 11), insert(2, 20), assign(1), insert(1, 12)).forEach(writer::accept);
      Stream.of(boundary(1, 2), boundary(2, 2), insert(1, 13), end(1)).forEach(writer::accept);
      assertThat(passedOn(2)).containsExactly("assign", "[20]", "boundary 2");
      assertThat(passedOn(1)).containsExactly("assign");

      storageAnswers.complete(null);
      runUntilEnded(1);

      assertThat(passedOn(1))
          .containsExactly("assign", "[10]", "boundary 1", "[11]", "[12]", "boundary 2", "end");
    }
  }

  @Test
  void aSlowWriteThatFailsIsBlamedOnItsTableAndNoLaterBoundaryPasses() throws InterruptedException {
    Runnable failLate =
        () -> {
          storageAnswers.join();
          throw SinkCodes.MISSING.error("t1");
        };
    try (WriterTask writer = writerWhoseFirstTable(failLate)) {
      Stream.of(assign(1), insert(1, 10), boundary(1, 1), insert(1, 11), boundary(1, 2), end(1))
          .forEach(writer::accept);

      storageAnswers.complete(null);
      runUntilEnded(1);

      assertThat(passedOn(1)).containsExactly("assign", "URU0320", "end");
    }
  }

  @Test
  void aWriteThatMakesRoomForAnotherTableIsBlamedOnItsOwn() {
    ScriptedSink sink =
        sinkWhoseFirstTable(
            () -> {
              throw SinkCodes.MISSING.error("t1");
            });
    int twoRows = 2 * ((DataMessage.ChangeBatch) insert(1, 10)).rows().array().length;
    try (WriterTask writer = new WriterTask(sink, twoRows, scratch, mailbox::add, out::add)) {
      Stream.of(assign(1), assign(2), insert(1, 10), insert(1, 11), insert(2, 20))
          .forEach(writer::accept);
      Stream.of(boundary(1, 1), boundary(2, 1)).forEach(writer::accept);

      assertThat(passedOn(1)).containsExactly("assign", "URU0320");
      assertThat(passedOn(2)).containsExactly("assign", "[20]", "boundary 1");
    }
  }

  @Test
  void withoutLocalDiskTheChangesWaitForTheSlowWrite() throws IOException, InterruptedException {
    scratch = Files.createFile(scratch.resolve("not-a-folder"));
    try (WriterTask writer = writerWhoseFirstTable(storageAnswers::join)) {
      Stream.of(assign(1), insert(1, 10), boundary(1, 1)).forEach(writer::accept);
      storageAnswers.complete(null);
      Stream.of(insert(1, 11), boundary(1, 2), end(1)).forEach(writer::accept);
      runUntilEnded(1);

      assertThat(passedOn(1))
          .containsExactly("assign", "[10]", "boundary 1", "[11]", "boundary 2", "end");
    }
  }

  private WriterTask writerWhoseFirstTable(Runnable does) {
    return new WriterTask(sinkWhoseFirstTable(does), 1 << 20, scratch, mailbox::add, out::add);
  }

  private static ScriptedSink sinkWhoseFirstTable(Runnable does) {
    Consumer<String> script =
        table -> {
          if (table.equals("t1")) {
            does.run();
          }
        };
    return new ScriptedSink(script);
  }

  private void runUntilEnded(int table) throws InterruptedException {
    while (!passedOn(table).contains("end")) {
      mailbox.take().run();
    }
  }

  private List<String> passedOn(int table) {
    return out.stream()
        .filter(message -> message.table().id() == table)
        .map(WriterTaskTest::describe)
        .toList();
  }

  private static String describe(DataMessage message) {
    if (message instanceof DataMessage.SegmentWritten segment) {
      return new String(segment.files().bytes(), StandardCharsets.UTF_8);
    } else if (message instanceof DataMessage.CommitBoundary boundary) {
      return "boundary " + boundary.number();
    } else if (message instanceof DataMessage.WriterFailed failure) {
      return failure.report().error().code().id();
    }
    return message instanceof DataMessage.TableEnded ? "end" : "assign";
  }
}
