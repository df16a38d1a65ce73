import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Runs the SQL in each request's body, and answers with the rows as JSON lists of text. Each path
 * is a session.
 *
 * <p>Usage: java -cp SPARK_JARS SparkFront.java HOST PORT
 */
public final class SparkFront {
  public static void main(String[] arguments) throws IOException {
    SparkSession spark = SparkSession.builder().getOrCreate();
    spark.sparkContext().setLogLevel("WARN");
    HttpServer server =
        HttpServer.create(new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1])), 0);
    Map<URI, SparkSession> sessions = new HashMap<>();
    server.createContext(
        "/",
        exchange ->
            answer(
                sessions.computeIfAbsent(exchange.getRequestURI(), path -> spark.newSession()),
                exchange));
    server.start();
    System.out.println("Spark is ready");
  }

  private static void answer(SparkSession spark, HttpExchange exchange) throws IOException {
    String sql = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    try {
      List<List<String>> rows =
          spark.sql(sql).collectAsList().stream().map(SparkFront::fields).toList();
      send(exchange, 200, new ObjectMapper().writeValueAsString(rows));
    } catch (Exception | LinkageError failure) {
      StringWriter trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      send(exchange, 400, trace.toString());
    }
  }

  private static void send(HttpExchange exchange, int status, String text) throws IOException {
    byte[] body = text.getBytes(UTF_8);
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  private static List<String> fields(Row row) {
    return IntStream.range(0, row.size()).mapToObj(field -> text(row.get(field))).toList();
  }

  private static String text(Object value) {
    if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    }
    if (value instanceof Row struct) {
      return fields(struct).toString();
    }
    if (value instanceof scala.Tuple2<?, ?> entry) {
      return text(entry._1()) + "=" + text(entry._2());
    }
    if (value instanceof scala.collection.Iterable<?> listOrMap) {
      List<String> parts = new ArrayList<>();
      CollectionConverters.asJava(listOrMap).forEach(part -> parts.add(text(part)));
      return parts.toString();
    }
    return value == null ? null : value.toString();
  }
}
