package io.urutau.engine;

import io.urutau.journal.Journal;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** Makes the engine's threads. */
public final class Threads {
  private Threads() {}

  /**
   * Daemon threads that see the job's classes, whichever thread starts them, and log where that one
   * does.
   */
  public static ThreadFactory named(String name) {
    AtomicInteger count = new AtomicInteger();
    return task -> {
      Thread thread =
          new Thread(Journal.handedOn(task), "urutau-" + name + "-" + count.incrementAndGet());
      thread.setDaemon(true);
      thread.setContextClassLoader(Threads.class.getClassLoader());
      return thread;
    };
  }
}
