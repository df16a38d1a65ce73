package io.urutau.baseline;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Files;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.flink.data.FlinkParquetWriters;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.parquet.Parquet;

/** A bare read into Iceberg's Parquet writer: no Flink job, no keys, no deletes and no commit. */
public final class Floor {
  private Floor() {}

  /** Takes the arguments of {@link Work#parse}. With {@code -Dskim=true}, a log is only read. */
  public static void main(String[] arguments) throws Exception {
    Work work = Work.parse(arguments);
    Reads reads =
        switch (work.origin()) {
          case POSTGRES -> new PostgresReads(work);
          case MYSQL -> new MySqlReads(work);
          case KAFKA_APPEND, KAFKA_UPSERT ->
              throw new IllegalArgumentException("Kafka has no floor");
        };
    if (work.logStart().isEmpty()) {
      work.requireAll(copy(work, reads));
    } else if (Boolean.getBoolean("skim")) {
      work.requireAll(reads.skim(work.logStart().get()));
    } else {
      try (FileAppender<RowData> file = newFile(work, "changes")) {
        work.requireAll(reads.follow(work.logStart().get(), file::add));
      }
    }
  }

  /** The keys run from 1 to the number of rows, so equal ranges are equal shares. */
  private static long copy(Work work, Reads reads) throws Exception {
    List<Callable<Long>> shares = new ArrayList<>();
    for (int share = 0; share < Work.PARALLELISM; share++) {
      long after = work.rows() * share / Work.PARALLELISM;
      long through = work.rows() * (share + 1) / Work.PARALLELISM;
      shares.add(
          () -> {
            try (FileAppender<RowData> file = newFile(work, "rows-" + after)) {
              return reads.copy(after, through, file::add);
            }
          });
    }
    ExecutorService threads = Executors.newFixedThreadPool(Work.PARALLELISM);
    try {
      long rows = 0;
      for (Future<Long> share : threads.invokeAll(shares)) {
        rows += share.get();
      }
      return rows;
    } finally {
      threads.shutdown();
    }
  }

  private static FileAppender<RowData> newFile(Work work, String name) throws IOException {
    Schema schema = Orders.schema(work.origin());
    RowType rowType = FlinkSchemaUtil.convert(schema);
    return Parquet.write(Files.localOutput(work.folder().resolve(name + ".parquet").toFile()))
        .schema(schema)
        .createWriterFunc(type -> FlinkParquetWriters.buildWriter(rowType, type))
        .set(TableProperties.PARQUET_COMPRESSION, Orders.CODEC)
        .set(TableProperties.PARQUET_COMPRESSION_LEVEL, Orders.CODEC_LEVEL)
        .build();
  }
}
