package io.urutau.baseline;

import java.util.Properties;

/** Where the sources depart from their defaults, with which Flink CDC's copy takes far longer. */
final class Tuning {
  static final int CHUNK_ROWS = 100_000;

  private Tuning() {}

  static Properties debezium() {
    Properties properties = new Properties();
    properties.setProperty("poll.interval.ms", "10");
    properties.setProperty("tombstones.on.delete", "false");
    return properties;
  }

  /** Larger batches, and a socket buffer that the system sizes, as Urutau has. */
  static Properties kafka() {
    Properties properties = new Properties();
    properties.setProperty("max.poll.records", "2000");
    properties.setProperty("receive.buffer.bytes", "-1");
    return properties;
  }
}
