// A line follows the audio across its picture, and a click on the picture plays from there.
for (const picture of document.querySelectorAll(".timed")) {
  const audio = picture.parentElement.querySelector("audio");
  if (!audio) continue;
  const line = document.createElement("i");
  const follow = () => {
    line.style.left = `${(100 * audio.currentTime) / audio.duration}%`;
    if (!audio.paused) requestAnimationFrame(follow);
  };
  audio.addEventListener("play", () => (picture.append(line), follow()));
  picture.addEventListener("click", (event) => {
    const box = picture.getBoundingClientRect();
    audio.currentTime = (audio.duration * (event.clientX - box.left)) / box.width || 0;
    audio.play();
  });
}
document.addEventListener("play", (event) => {
  for (const other of document.querySelectorAll("audio")) if (other !== event.target) other.pause();
}, true);
