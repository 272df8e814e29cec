use std::time::Duration;

use proptest::prelude::*;
use tokio::io::{AsyncWriteExt, DuplexStream, duplex, split};
use tokio::sync::mpsc;

use super::mux::{Channel, Closed, Ending, Mux};

const SILENCE: Duration = Duration::from_secs(30);

fn end(
    stream: DuplexStream,
    accepted: Option<mpsc::UnboundedSender<Channel>>,
) -> (Mux, tokio::task::JoinHandle<Ending>) {
    let (input, output) = split(stream);
    let (mux, run) = Mux::new(input, output, SILENCE, accepted);
    (mux, tokio::spawn(run))
}

#[tokio::test(start_paused = true)]
async fn a_channel_that_nobody_reads_holds_up_no_other_and_heartbeats_keep_the_link() {
    let ((here, there), (accepted, mut channels)) = (duplex(4096), mpsc::unbounded_channel());
    let ((home, _), _far) = (end(here, None), end(there, Some(accepted)));
    let ((mut flood, _kept), (mut quick, _also_kept)) = (home.open(), home.open());
    let flooding = tokio::spawn(async move { flood.send_bytes(&vec![7; 5 << 20]).await });
    let (mut unread, mut read) = (channels.recv().await.unwrap(), channels.recv().await.unwrap());
    tokio::time::sleep(SILENCE * 10).await;
    quick.send(&"hello").await.unwrap();
    assert_eq!(read.1.receive().await, Ok("hello".to_owned()));
    assert!(!flooding.is_finished());
    assert!(unread.1.receive_bytes(5 << 20).await == Ok(vec![7; 5 << 20]));
    assert_eq!(unread.1.receive_bytes(1).await, Err(Closed::Ended));
}

#[tokio::test(start_paused = true)]
async fn a_silent_link_ends_its_channels() {
    let (here, _there) = duplex(4096);
    let (home, run) = end(here, None);
    assert_eq!(home.open().1.receive::<()>().await, Err(Closed::Ended));
    assert_eq!(run.await.unwrap(), Ending::Silent(SILENCE));
}

#[tokio::test(start_paused = true)]
async fn the_far_end_can_neither_open_a_channel_nor_pass_its_window() {
    let open = [1, 0, 0, 0, 9, 0, 0, 0, 0].to_vec();
    let flood = [2, 0, 0, 0, 0, 0, 0, 0, 0].repeat(20_000);
    for bytes in [open, flood] {
        let (here, mut there) = duplex(1 << 20);
        let (home, run) = end(here, None);
        let _channel = home.open();
        there.write_all(&bytes).await.unwrap();
        assert_eq!(run.await.unwrap(), Ending::Garbled);
    }
}

#[tokio::test]
async fn the_far_end_names_its_version_and_refuses_another() {
    let mut said = Vec::new();
    let greeting = &b"noise\ndsh-supervisor link 0.0.1\n"[..];
    let refusal = super::accept(greeting, &mut said, mpsc::unbounded_channel().0).await.unwrap_err();
    assert!(refusal.message.en.contains("has version 0.0.1"));
    assert_eq!(super::greeting::hear(&mut &said[..]).await.as_deref(), Some(super::greeting::VERSION));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_frames_end_with_their_input(frames in prop::collection::vec((0u8..8, 0u32..2, prop_oneof![0u32..20, any::<u32>()]), 0..40)) {
        let encode = |(kind, id, number): &(u8, u32, u32)| [&[*kind][..], &id.to_be_bytes(), &number.to_be_bytes()].concat();
        let bytes: Vec<_> = frames.iter().flat_map(encode).collect();
        tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(async {
            let (home, run) = Mux::new(&bytes[..], tokio::io::sink(), SILENCE, None);
            let (_sender, mut receiver) = home.open();
            assert!(matches!(run.await, Ending::Closed | Ending::Garbled));
            while receiver.receive::<()>().await != Err(Closed::Ended) {}
        });
    }
}
